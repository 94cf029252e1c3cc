package ledger

import "github.com/kerf-sh/kerf/allocator/internal/device"

// A survey is what many fits on a node would each work out. It holds until the node or the forecast changes.
type survey struct {
	surveyed bool
	// mostFreeMiB is at least the largest share that any card could take now, or -1 if none could.
	mostFreeMiB int64
	// distinct holds the first of each set of cards that are alike and not full.
	distinct device.Set
	// markedIn is the epoch of the forecast that marked the cards with their selections.
	markedIn uint64
	// appraised says that Node.appraisal is current.
	appraised bool
	// classified says that Node.class is current.
	classified bool
}

func (l *Ledger) survey(node *Node) {
	if !node.surveyed || node.markedIn != l.forecast.epoch {
		l.resurvey(node)
	}
}

func (l *Ledger) resurvey(node *Node) {
	if node.markedIn != l.forecast.epoch {
		l.forecast.markSelections(node)
	}
	node.survey = survey{surveyed: true, mostFreeMiB: -1, markedIn: l.forecast.epoch}
	if node.MIG != 0 && node.sealed == 0 {
		node.surveyMIG()
	}
	for rest := node.OpenTo(false); rest != 0 && node.sealed == 0; {
		first := &node.Cards[rest.First()]
		var alike device.Set
		for i := range rest.All() {
			if node.sameNow(rest.First(), i) {
				alike = alike.With(i)
			}
		}
		for i := range alike.All() {
			node.notes[i].alike = alike
		}
		if taken := first.Taken[device.Now]; first.Admits(taken, device.ShareLoad(0, 0)) {
			node.distinct = node.distinct.With(rest.First())
			node.mostFreeMiB = max(node.mostFreeMiB, first.Capacity.MemoryMiB-taken.MemoryMiB)
		}
		rest &^= alike
	}
}

// cardNotes are what the ledger knows of a card beyond what its device.Card does.
type cardNotes struct {
	// selections has a bit for each of the forecast's that may use the card.
	selections uint64
	// alike holds the node's cards in the same state as this one, as of the last survey.
	alike device.Set
}

func (n *Node) sameNow(i, j int) bool {
	a, b := &n.Cards[i], &n.Cards[j]
	return a.Taken[device.Now] == b.Taken[device.Now] && device.SameMake(a, b) && n.notes[i].selections == n.notes[j].selections
}
