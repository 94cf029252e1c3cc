package v1alpha1

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
)

// A CardQuota bounds a queue's use of some models together. N cards are N cards' memory and N cards' cores.
//
// +kubebuilder:validation:XValidation:rule="has(self.guarantee) || has(self.limit)",message="give a guarantee, a limit or both"
// +kubebuilder:validation:XValidation:rule="!has(self.guarantee) || !has(self.limit) || self.guarantee <= self.limit",message="the guarantee is above the limit"
type CardQuota struct {
	// Models match whole words of a card's model, in any letter case, as kerf.sh/card-models does.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=100
	// +listType=atomic
	Models []string `json:"models"`
	// Guarantee is how many such cards the queue can always take back.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Guarantee int32 `json:"guarantee,omitempty"`
	// Limit is the most that it and the queues below it may hold. Zero means zero.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Limit *int32 `json:"limit,omitempty"`
}

// CardQuotaStatus is a CardQuota, and how many such cards are held: the larger of their memory and their cores.
type CardQuotaStatus struct {
	// +listType=atomic
	Models    []string          `json:"models"`
	Guarantee int32             `json:"guarantee,omitempty"`
	Limit     *int32            `json:"limit,omitempty"`
	Granted   resource.Quantity `json:"granted"`
}

// maxCards keeps the allocator's arithmetic within 64 bits.
const maxCards = 1_000_000

func (s QueueSpec) checkCards() error {
	var seen []string
	for i, quota := range s.Cards {
		if err := quota.check(); err != nil {
			return fmt.Errorf("cards[%d]: %w", i, err)
		}
		models := strings.Join(slices.Sorted(slices.Values(strings.Split(strings.ToLower(strings.Join(quota.Models, ",")), ","))), ",")
		if earlier := slices.Index(seen, models); earlier >= 0 {
			return fmt.Errorf("cards[%d] has the same models as cards[%d]: give the guarantee and the limit in one", i, earlier)
		}
		seen = append(seen, models)
	}
	return nil
}

func (q CardQuota) check() error {
	for _, model := range q.Models {
		if strings.Contains(model, ",") {
			return fmt.Errorf("%q is taken as one model: write a list, like [H100, A100]", model)
		}
		if !strings.ContainsFunc(model, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			return fmt.Errorf("%q matches no model: write words of its name, like H100. To bound all models, use the queue's guarantee and limit", model)
		}
	}
	limit := int32(maxCards)
	if q.Limit != nil {
		limit = *q.Limit
	}
	switch {
	case len(q.Models) == 0:
		return errors.New("name at least one model")
	case min(q.Guarantee, limit) < 0 || max(q.Guarantee, limit) > maxCards:
		return fmt.Errorf("a number of cards is from 0 to %d", maxCards)
	case q.Guarantee > limit:
		return fmt.Errorf("the guarantee (%d) is above the limit (%d)", q.Guarantee, limit)
	}
	return nil
}
