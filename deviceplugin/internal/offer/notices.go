package offer

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
)

// The reasons of the Events on a Node.
const (
	reasonNoDriver     = "NoGPUDriver"
	reasonDriverFound  = "GPUDriverFound"
	reasonUnidentified = "CardUnidentified"
	reasonLeftOut      = "CardLeftOut"
	reasonUnsupported  = "CardUnsupported"
	reasonUnhealthy    = "CardUnhealthy"
	reasonHandOver     = "HandOverChosen"
	reasonRecovered    = "CardRecovered"
	reasonAwaitsMIG    = "CardAwaitsMIG"
	reasonNeedsReset   = "CardNeedsReset"
	reasonPlaceClosed  = "PlaceClosed"
	reasonPlaceOpened  = "PlaceOpened"
)

// The subjects of notices, other than the cards' UUIDs and their closed places.
const (
	driverSubject       = "driver"
	handOverSubject     = "hand-over"
	unidentifiedSubject = "unidentified"
)

type notice struct{ reason, message string }

// An Announcer raises an Event when a notice appears, changes or is lifted, and is silent in between.
type Announcer struct {
	Recorder record.EventRecorder
	told     map[string]notice
}

// Announce tells what has changed since the last offer.
func (a *Announcer) Announce(node *corev1.Node, offer Offer) {
	for _, subject := range slices.Sorted(maps.Keys(offer.notices)) {
		if now := offer.notices[subject]; now != a.told[subject] {
			a.raise(node, now)
		}
	}
	for subject, before := range a.told {
		if _, stands := offer.notices[subject]; stands {
			continue
		}
		if card, _ := offer.Card(subject); card.Healthy && slices.Contains([]string{reasonUnhealthy, reasonAwaitsMIG, reasonNeedsReset}, before.reason) {
			a.raise(node, notice{reasonRecovered, fmt.Sprintf("card %d (%s) takes pods again", card.Index, card.UUID)})
		} else if before.reason == reasonPlaceClosed {
			a.raise(node, notice{reasonPlaceOpened, subject + " is no longer closed"})
		} else if subject == driverSubject {
			a.raise(node, notice{reasonDriverFound, "the NVIDIA driver is loaded"})
		}
	}
	a.told = offer.notices
}

func (a *Announcer) raise(node *corev1.Node, n notice) {
	kind, log := corev1.EventTypeWarning, slog.Warn
	if slices.Contains([]string{reasonLeftOut, reasonUnsupported, reasonRecovered, reasonDriverFound, reasonHandOver, reasonAwaitsMIG, reasonPlaceOpened}, n.reason) {
		kind, log = corev1.EventTypeNormal, slog.Info
	}
	log(n.message, "reason", n.reason)
	a.Recorder.Event(&corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}, kind, n.reason, n.message)
}
