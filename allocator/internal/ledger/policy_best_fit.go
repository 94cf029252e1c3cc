package ledger

// bestFit takes the card that is left with the least free memory, and then the fewest free cores.
type bestFit struct{ byCards }

func (bestFit) cardCost(f *fit, card int, taken, share Load) Cost {
	memory, cores := f.left(card, taken, share)
	return Cost{Major: memory, Minor: cores}
}
