package quota

import (
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// A CardQuota bounds a queue's use of some models together. N cards are N cards' memory and N cards' cores.
type CardQuota struct {
	// Models match as a Selector's do.
	Models    []string
	Guarantee int64
	// Limit is nil for none.
	Limit *int64 `json:",omitempty"`
}

// rounding covers what is lost in writing shares as parts of a card. It is less than a MiB of any card.
const rounding = ledger.OneCard / 10_000_000

// maxVerdicts bounds the models that an account remembers. Where no card has it, a name comes from a pod, and so may be anything.
const maxVerdicts = 256

var cardResources = [...]ledger.Resource{ledger.CardMemoryMiB, ledger.CardCores}

// A CardAccount is a CardQuota with what counts against it, in the units of ledger.ByModel.
type CardAccount struct {
	CardQuota
	Usage
	Queue *Queue
	// verdicts remembers Covers.
	verdicts map[string]bool
}

// Name is what messages call its models.
func (a *CardAccount) Name() string { return strings.Join(a.Models, " or ") }

// Covers reports whether the model counts against the account.
func (a *CardAccount) Covers(model string) bool {
	covered, known := a.verdicts[model]
	if !known {
		if len(a.verdicts) == maxVerdicts {
			clear(a.verdicts)
		}
		covered = (&device.Selector{Models: a.Models}).Allows(model, "")
		a.verdicts[model] = covered
	}
	return covered
}

func (a *CardAccount) partOf(amounts ledger.ByModel) (sum ledger.Totals) {
	for model, amount := range amounts {
		if a.Covers(model) {
			sum = sum.Plus(amount)
		}
	}
	return sum
}

// size is the larger of an amount's memory and its cores.
func size(amount ledger.Totals) int64 {
	return max(amount[ledger.CardMemoryMiB], amount[ledger.CardCores])
}

// Granted returns how many cards the queue's pods hold.
func (a *CardAccount) Granted() float64 {
	return float64(size(a.Staying.Plus(a.Leaving))) / ledger.OneCard
}

// Exceeds returns the account's limit if that does not allow so much more, or nil.
func (a *CardAccount) Exceeds(more ledger.Totals) *Excess {
	for _, r := range cardResources {
		if a.Limit != nil && more[r] > 0 && a.Charged(r)+more[r] > a.limit() {
			return &Excess{Queue: a.Queue, Cards: a, Resource: r, More: more[r]}
		}
	}
	return nil
}

func (a *CardAccount) limit() int64 { return *a.Limit*ledger.OneCard + rounding }

func (a *CardAccount) guarantees(more ledger.Totals) bool {
	return a.Guarantee > 0 && size(a.settled().Plus(more)) <= a.Guarantee*ledger.OneCard+rounding
}

// protects goes by the larger of memory and cores, or a few pods with small shares of cores would protect any amount of memory.
func (a *CardAccount) protects(held, lost ledger.Totals) bool {
	guarantee := a.Guarantee * ledger.OneCard
	return guarantee > 0 && size(lost) > 0 && (size(held) <= guarantee+rounding || size(held.Minus(lost)) < guarantee-rounding)
}

// belowGuarantee needs a pod that waits for such a card, or a guarantee of one model would put the queue first for all.
func (a *CardAccount) belowGuarantee() bool {
	return a.Classes > 0 && size(a.settled()) < a.Guarantee*ledger.OneCard-rounding
}

// CardAccounts returns the queue's own, as of the last Rebuild.
func (q *Queue) CardAccounts() []*CardAccount { return q.cards }

// CardQuotas returns the accounts that a leaf's pods count against, from its own up.
func (q *Queue) CardQuotas() []*CardAccount {
	if q == nil {
		return nil
	}
	return q.cardsAbove
}

func (q *Queue) openCardAccounts() {
	q.cards = nil
	for _, quota := range q.Spec.Cards {
		q.cards = append(q.cards, &CardAccount{CardQuota: quota, Queue: q, verdicts: map[string]bool{}})
	}
}

func (q *Queue) findCardQuotas() {
	q.cardsAbove = nil
	for above := q; above != nil; above = above.Parent {
		q.cardsAbove = append(q.cardsAbove, above.cards...)
	}
}

// AddCards is Add for the leaf's CardQuotas. as says in which part of their Usage the amounts count.
func (q *Queue) AddCards(amounts ledger.ByModel, as func(ledger.Totals) Usage, sign int) {
	for _, a := range q.CardQuotas() {
		change := as(a.partOf(amounts))
		a.add(&change, sign)
	}
}

// AddClass counts a class of waiting pods, which could use these models, in the leaf and those above it.
func (q *Queue) AddClass(models []ledger.ModelCost, sign int) {
	q.Add(&Usage{Classes: 1}, sign)
	for _, a := range q.cardsAbove {
		if slices.ContainsFunc(models, func(m ledger.ModelCost) bool { return a.Covers(m.Model) }) {
			a.Classes += sign
		}
	}
}

// ExceedsCards is Exceeds for the leaf's CardQuotas.
func (q *Queue) ExceedsCards(more ledger.ByModel) *Excess {
	for _, a := range q.cardsAbove {
		if excess := a.Exceeds(a.partOf(more)); excess != nil {
			return excess
		}
	}
	return nil
}

// Closes returns the limit that keeps a pod of the leaf off a model, or nil.
func (q *Queue) Closes(m *ledger.ModelCost) *Excess {
	for _, a := range q.cardsAbove {
		if a.Covers(m.Model) {
			if excess := a.Exceeds(m.Least); excess != nil {
				return excess
			}
		}
	}
	return nil
}

// AdmitsCards is Admits for the leaf's CardQuotas, and pods that may use any of these models.
// The Excess has no Queue if one of them has no limit.
func (q *Queue) AdmitsCards(models []ledger.ModelCost) (times int64, tightest Excess) {
	taken := ledger.ByModel{}
	for _, m := range models {
		var most int64
		tightest = Excess{}
		for _, a := range q.cardsAbove {
			for _, r := range cardResources {
				if a.Limit == nil || m.Whole[r] == 0 || !a.Covers(m.Model) {
					continue
				}
				if n := max(a.limit()-a.Charged(r)-a.partOf(taken)[r], 0) / m.Whole[r]; tightest.Queue == nil || n < most {
					most, tightest = n, Excess{Queue: a.Queue, Cards: a, Resource: r, More: m.Whole[r]}
				}
			}
		}
		if tightest.Queue == nil {
			break
		}
		times, taken[m.Model] = times+most, m.Whole.Times(int(most))
	}
	return times, tightest
}

// Guarantor returns the lowest queue, from the leaf up, that is guaranteed so much more of a model, or nil.
// Where one guarantee is of several models, all of those in more count.
func (q *Queue) Guarantor(model string, more ledger.ByModel) *Queue {
	for _, a := range q.cardsAbove {
		if a.Covers(model) && a.guarantees(a.partOf(more)) {
			return a.Queue
		}
	}
	return nil
}
