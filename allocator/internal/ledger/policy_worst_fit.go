package ledger

// worstFit takes the card that is left with the most free memory, and then the most free cores.
type worstFit struct{ byCards }

func (worstFit) cardCost(f *fit, card int, taken, share Load) Cost {
	memory, cores := f.left(card, taken, share)
	return Cost{Major: -memory, Minor: -cores}
}
