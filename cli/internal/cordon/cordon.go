// Package cordon takes single cards out of use, moves their pods away, and puts the cards back.
package cordon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/output"
)

// A Request names cards of one node, each by index or UUID.
type Request struct {
	Kube   kubernetes.Interface
	Node   string
	Cards  []string
	DryRun bool
	// Out is told what is done, and Notes what the user should know of it.
	Out, Notes io.Writer
}

// Cordon closes the cards to new grants, and returns them. It writes their UUIDs, as indices shift when a card is lost.
func (r Request) Cordon(ctx context.Context) (cards []api.Card, err error) {
	var before []string
	err = r.edit(ctx, func(node *corev1.Node, inventory api.Inventory) ([]string, error) {
		if cards, err = r.find(inventory, r.Cards); err != nil {
			return nil, err
		}
		before, _ = api.CordonsOf(node, inventory)
		entries := api.CordonEntries(node)
		for _, card := range cards {
			if !slices.Contains(entries, card.UUID) {
				entries = append(without(entries, inventory, card), card.UUID)
			}
		}
		return entries, nil
	})
	if err != nil {
		return nil, err
	}
	for _, card := range cards {
		if slices.Contains(before, card.UUID) {
			r.say("%s already cordoned", r.name(card))
		} else {
			r.say("%s cordoned", r.name(card))
		}
	}
	return cards, nil
}

// Uncordon opens the cards again, however their entries were spelled.
// It also takes out an entry that names no card, as one does whose card has been replaced.
func (r Request) Uncordon(ctx context.Context) error {
	var done []string
	err := r.edit(ctx, func(node *corev1.Node, inventory api.Inventory) ([]string, error) {
		done = nil
		entries, names := api.CordonEntries(node), r.Cards
		cordoned, unknown := api.CordonsOf(node, inventory)
		for _, entry := range unknown {
			same := func(name string) bool { return strings.EqualFold(name, entry) }
			if slices.ContainsFunc(names, same) {
				entries, names = slices.DeleteFunc(entries, same), slices.DeleteFunc(slices.Clone(names), same)
				done = append(done, fmt.Sprintf("%s entry %q removed", r.Node, entry))
			}
		}
		cards, err := r.find(inventory, names)
		for _, card := range cards {
			if entries = without(entries, inventory, card); slices.Contains(cordoned, card.UUID) {
				done = append(done, r.name(card)+" uncordoned")
			} else {
				done = append(done, r.name(card)+" already uncordoned")
			}
		}
		return entries, err
	})
	if err != nil {
		return err
	}
	for _, line := range done {
		r.say("%s", line)
	}
	return nil
}

// edit replaces the annotation's entries. It starts again whenever another writer has changed the node meanwhile.
func (r Request) edit(ctx context.Context, change func(*corev1.Node, api.Inventory) ([]string, error)) error {
	var unknown []string
	err := retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: 20 * time.Millisecond, Jitter: 4}, func() error {
		node, inventory, err := r.read(ctx)
		if err != nil {
			return err
		}
		entries, err := change(node, inventory)
		if err != nil {
			return err
		}
		if !slices.Equal(entries, api.CordonEntries(node)) {
			if node, err = r.write(ctx, node, entries); err != nil {
				return fmt.Errorf("cannot change node %s: %w", r.Node, err)
			}
		}
		_, unknown = api.CordonsOf(node, inventory)
		return nil
	})
	for _, entry := range unknown {
		r.note("%s also lists %q, which is no card of %s: `kerf uncordon %[3]s %[2]q` removes it", api.AnnotationCordonedCards, entry, r.Node)
	}
	return err
}

func (r Request) read(ctx context.Context) (*corev1.Node, api.Inventory, error) {
	node, err := r.Kube.CoreV1().Nodes().Get(ctx, r.Node, metav1.GetOptions{})
	if err != nil {
		return nil, api.Inventory{}, err
	}
	inventory, err := api.InventoryOf(node)
	if err != nil {
		return nil, api.Inventory{}, fmt.Errorf("node %s: %w", r.Node, err)
	}
	return node, inventory, nil
}

func (r Request) write(ctx context.Context, node *corev1.Node, entries []string) (*corev1.Node, error) {
	var value *string // Null removes the annotation.
	if len(entries) > 0 {
		value = new(strings.Join(entries, ","))
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": node.ResourceVersion, "annotations": map[string]any{api.AnnotationCordonedCards: value},
	}})
	if err != nil {
		return nil, err
	}
	return r.Kube.CoreV1().Nodes().Patch(ctx, r.Node, types.MergePatchType, patch, metav1.PatchOptions{DryRun: r.dryRun()})
}

func (r Request) dryRun() []string {
	if r.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// find returns each named card once, or fails if any name is unknown.
func (r Request) find(inventory api.Inventory, names []string) ([]api.Card, error) {
	var cards []api.Card
	for _, name := range names {
		card, found := inventory.Find(name)
		if !found {
			return nil, r.unknownCard(inventory, name)
		}
		if !slices.ContainsFunc(cards, func(c api.Card) bool { return c.UUID == card.UUID }) {
			cards = append(cards, card)
		}
	}
	return cards, nil
}

func (r Request) unknownCard(inventory api.Inventory, name string) error {
	if len(inventory.AllCards()) == 0 {
		return fmt.Errorf("node %s has published no cards", r.Node)
	}
	var indices []string
	for _, card := range inventory.AllCards() {
		indices = append(indices, strconv.Itoa(card.Index))
	}
	return fmt.Errorf("node %s has no card %q: give a UUID, or one of the indices %s", r.Node, name, strings.Join(indices, " "))
}

// without drops the entries that name the card.
func without(entries []string, inventory api.Inventory, card api.Card) []string {
	return slices.DeleteFunc(entries, func(entry string) bool {
		named, _ := inventory.Find(entry)
		return named.UUID == card.UUID
	})
}

func (r Request) name(card api.Card) string {
	return fmt.Sprintf("%s card %d (%s)", r.Node, card.Index, card.UUID)
}

func (r Request) say(format string, args ...any) {
	if r.DryRun {
		format += " (dry run)"
	}
	fmt.Fprintln(r.Out, output.Printable(fmt.Sprintf(format, args...)))
}

func (r Request) note(format string, args ...any) {
	fmt.Fprintln(r.Notes, "Note:", output.Printable(fmt.Sprintf(format, args...)))
}
