package ledger

// A survey is what many fits on a node would each work out. It holds until the node or the forecast changes.
type survey struct {
	surveyed bool
	// mostFreeMiB is the largest share that any card could take now, or -1.
	mostFreeMiB int64
	// distinct holds the first of each set of cards that are alike and not full.
	distinct cardSet
	// welcomed is the epoch of the forecast that marked the cards with their audiences.
	welcomed uint64
	// appraised says that Node.appraisal is current.
	appraised bool
	// twinned says that Node.twins is current.
	twinned bool
}

func (l *Ledger) survey(node *Node) {
	if !node.surveyed || node.welcomed != l.forecast.epoch {
		l.resurvey(node)
	}
}

func (l *Ledger) resurvey(node *Node) {
	if node.welcomed != l.forecast.epoch {
		l.forecast.welcome(node)
	}
	node.survey = survey{surveyed: true, mostFreeMiB: -1, welcomed: l.forecast.epoch}
	for rest := node.open; rest != 0 && node.sealed == 0; {
		first := &node.Cards[rest.first()]
		var alike cardSet
		for i := range rest.all() {
			if sameNow(first, &node.Cards[i]) {
				alike = alike.with(i)
			}
		}
		for i := range alike.all() {
			node.Cards[i].alike = alike
		}
		if taken := first.taken[Now]; first.admits(taken, shareLoad(0, 0)) {
			node.distinct = node.distinct.with(rest.first())
			node.mostFreeMiB = max(node.mostFreeMiB, first.capacity.MemoryMiB-taken.MemoryMiB)
		}
		rest &^= alike
	}
}

func sameNow(a, b *Card) bool {
	return a.taken[Now] == b.taken[Now] && sameMake(a, b) && a.audiences == b.audiences
}

func sameMake(a, b *Card) bool {
	return a.capacity == b.capacity && a.physical == b.physical && a.modelID == b.modelID
}
