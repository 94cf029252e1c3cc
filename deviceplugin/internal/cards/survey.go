package cards

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// closeWait is how long a hung driver may delay the plugin's exit.
const closeWait = 2 * time.Second

// follow surveys the cards until the context ends or the driver goes away.
func (t *Tracker) follow(ctx context.Context, driver gpu.Driver) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &session{driver: driver, busy: map[string]bool{}}
	t.session.Store(s)
	s.running.Go(func() { t.listen(ctx, driver) })
	defer func() {
		cancel()
		select {
		case <-s.end():
		case <-time.After(closeWait):
		}
	}()
	for {
		if err := t.survey(ctx, s); err != nil {
			return err
		}
		if !t.pause(ctx) {
			return ctx.Err()
		}
	}
}

// listen never gives up, and its failures harm no card: probes go on without it.
func (t *Tracker) listen(ctx context.Context, driver gpu.Driver) {
	for {
		if err := driver.Watch(ctx, t.heard); err != nil {
			slog.Warn("Cannot listen for the cards' events", "err", err)
		}
		if !t.pause(ctx) {
			return
		}
	}
}

func (t *Tracker) heard(event gpu.Event) {
	slog.Info("The driver reported an error", "card", event.UUID, "xid", event.XID, "fromApplication", fromApplication(event))
	if fromApplication(event) {
		return
	}
	t.update(func(state *State) {
		if i := find(state.Cards, event.UUID); i >= 0 {
			state.Cards[i].suffered(event)
		}
	})
}

func (t *Tracker) survey(ctx context.Context, s *session) error {
	patient, cancel := context.WithTimeout(ctx, t.config.Patience)
	listed, unlisted := ask(patient, s, "cards", gpu.Driver.Cards)
	cancel()
	if errors.Is(unlisted, gpu.ErrNoDriver) {
		return unlisted
	}
	failures := t.probe(ctx, s, merge(t.State().Cards, listed, unlisted == nil))
	if ctx.Err() != nil {
		return ctx.Err() // Probes that were cut short say nothing of the cards.
	}
	t.update(func(state *State) {
		// Merged again, as events may have come in meanwhile.
		cards := slices.DeleteFunc(merge(state.Cards, listed, unlisted == nil), func(card Card) bool {
			return card.Gone && !t.config.InUse(card.UUID)
		})
		for i := range cards {
			if failure, probed := failures[cards[i].UUID]; probed {
				cards[i].probed(failure, time.Now(), t.config.Recovery)
			}
		}
		*state = State{Cards: cards, Surveyed: true}
		if unlisted != nil {
			state.Unidentified = unlisted.Error()
		}
	})
	return nil
}

// probe asks after all the cards at once, so that one that hangs delays no other.
func (t *Tracker) probe(ctx context.Context, s *session, cards []Card) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, t.config.Patience)
	defer cancel()
	var mutex sync.Mutex
	var probes sync.WaitGroup
	failures := map[string]error{}
	for _, card := range cards {
		if card.Gone || card.NoMemory {
			continue
		}
		probes.Go(func() {
			_, err := ask(ctx, s, "probe "+card.UUID, func(driver gpu.Driver) (any, error) { return nil, driver.Probe(card.UUID) })
			mutex.Lock()
			defer mutex.Unlock()
			failures[card.UUID] = err
		})
	}
	probes.Wait()
	return failures
}

// merge brings the known cards up to date. Only a complete list shows that a card is gone.
func merge(known []Card, listed []gpu.Card, complete bool) []Card {
	cards := slices.Clone(known)
	for i := range cards {
		if complete {
			cards[i].Gone, cards[i].NVLinkPeers, cards[i].SwitchPeers = true, nil, nil
		}
	}
	for _, card := range listed {
		if i := find(cards, card.UUID); i >= 0 {
			cards[i].Card, cards[i].Gone = card, false
		} else {
			cards = append(cards, Card{Card: card})
		}
	}
	slices.SortStableFunc(cards, func(a, b Card) int { return cmp.Compare(a.Index, b.Index) })
	return cards
}

func find(cards []Card, uuid string) int {
	return slices.IndexFunc(cards, func(card Card) bool { return card.UUID == uuid })
}
