package ledger

// idleFirst takes the card with the fewest containers, and then the most free memory.
type idleFirst struct{ byCards }

func (idleFirst) cardCost(f *fit, card int, taken, _ Load) Cost {
	memory, _ := f.left(card, taken, Load{})
	return Cost{Major: taken.Slots, Minor: -memory}
}
