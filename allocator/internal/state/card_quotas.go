package state

import (
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// What a pod or a reservation takes of each model is worked out only in a queue that has quotas by model, or is under one that has.

// CardsOf returns what a claim would take of each model, if the leaf has any quota of those.
func (c *Cluster) CardsOf(leaf *quota.Queue, claim *ledger.Claim) ledger.ByModel {
	if len(leaf.CardQuotas()) == 0 {
		return nil
	}
	return c.Ledger.ByModel(claim)
}

// countCards is for a pod on a node.
func (c *Cluster) countCards(p *Pod, sign int) {
	if sign > 0 {
		p.Cards = c.CardsOf(p.Queue, &p.Claim)
	}
	p.Queue.AddCards(p.Cards, p.usage, sign)
}

func (c *Cluster) cardsClaimedBy(r *Reservation) (cards ledger.ByModel) {
	for i := range r.claims {
		cards = cards.Plus(c.CardsOf(r.Queue, &r.claims[i]))
	}
	return cards
}

// chargeCards leaves a reservation of quota the models that it began with, as it has no claims to tell them by.
func (c *Cluster) chargeCards(r *Reservation, sign int) {
	if sign > 0 && r.Kind != ForQuota {
		r.Cards = c.cardsClaimedBy(r)
	}
	r.Queue.AddCards(r.Cards, r.usage, sign)
}

// recountCardsOn is for when a node has listed its cards, which a pod's grant names only by UUID.
func (c *Cluster) recountCardsOn(name string) {
	for _, claim := range c.Ledger.Node(name).Claims() {
		switch owner := claim.Owner.(type) {
		case *Pod:
			c.countCards(owner, -1)
			c.countCards(owner, 1)
		case *Reservation:
			c.chargeCards(owner, -1)
			c.chargeCards(owner, 1)
		}
	}
}

// countCardsAfresh is for when the queues have been rebuilt, which empties their accounts.
func (c *Cluster) countCardsAfresh() {
	for leaf, pods := range c.onNodes {
		if len(leaf.CardQuotas()) > 0 {
			for p := range pods {
				c.countCards(p, 1)
			}
		}
	}
	for _, r := range c.AllReservations() {
		c.chargeCards(r, 1)
	}
}

// ModelCosts returns what a pod of the class would take of each model that it can use, if its queue has any quota of those.
func (c *Cluster) ModelCosts(class *Class) []ledger.ModelCost {
	if len(class.Queue.CardQuotas()) == 0 {
		return nil
	}
	if class.modelsIn != c.NodeGeneration {
		class.models, class.modelsIn = c.Ledger.ModelCosts(class.Head().Shape), c.NodeGeneration
	}
	return class.models
}

// Admits returns how many more pods of the class its queue's limits admit, and the limit that the next would pass.
// That has no Queue if no limit applies.
func (c *Cluster) Admits(class *Class) (int64, quota.Excess) {
	pods, tightest := class.Queue.Admits(c.CostOf(class))
	if byModel, limit := class.Queue.AdmitsCards(c.ModelCosts(class)); limit.Queue != nil && (tightest.Queue == nil || byModel < pods) {
		return byModel, limit
	}
	return pods, tightest
}
