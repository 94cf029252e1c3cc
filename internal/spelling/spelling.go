// Package spelling words the error for a name that is not one of a known few.
package spelling

import (
	"fmt"
	"strings"
)

// Unknown says that name is no known thing of its kind, and offers the nearest spelling and the full list.
func Unknown[S ~string](kind string, name S, known []S) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q: there are none", kind, name)
	}
	all := make([]string, len(known))
	for i, each := range known {
		all[i] = string(each)
	}
	return fmt.Errorf("unknown %s %q: did you mean %q? (known: %s)", kind, name, Nearest(name, known), strings.Join(all, ", "))
}

// Nearest returns the known name that the fewest edits separate from name.
func Nearest[S ~string](name S, known []S) S {
	var nearest S
	least := -1
	for _, each := range known {
		if edits := distance(strings.ToLower(string(name)), strings.ToLower(string(each))); least < 0 || edits < least {
			nearest, least = each, edits
		}
	}
	return nearest
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
