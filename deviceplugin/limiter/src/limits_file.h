#pragma once

#include "share.h"

// Fills in each share's card, memory and cores. Returns how many there are, or 0 if the text is malformed.
unsigned limits_parse(const char *text, struct share shares[MAX_CARDS]);
