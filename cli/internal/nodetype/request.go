// Package nodetype describes a type of node, from a live one or a list of cards, for Kerf and for an autoscaler.
package nodetype

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/pools"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// A Request is what the user typed. It outranks what ReadNode finds.
type Request struct {
	Name                          string
	Cards, Taints                 []string
	SlotsPerCard                  int64
	Allocatable, Selector, Labels map[string]string
	Price                         string
	MaxNodes                      *int32

	// live is what ReadNode found.
	live v1alpha1.NodeTypeSpec
}

// NodeType returns one that the scheduler can use.
func (r *Request) NodeType() (*v1alpha1.NodeType, error) {
	// Azure's instance types, such as Standard_NC24ads_A100_v4, are no names of objects as they stand.
	name := strings.ToLower(strings.ReplaceAll(r.Name, "_", "-"))
	if name == "" {
		return nil, errors.New("name the instance type, as in `kerf node-type g5.12xlarge`")
	}
	if len(validation.IsDNS1123Subdomain(name))+len(validation.IsValidLabelValue(name)) > 0 {
		return nil, fmt.Errorf("%.80q cannot name a NodeType: use at most 63 letters, digits, dots and dashes", r.Name)
	}
	spec := *r.live.DeepCopy()
	spec.NodeSelector, spec.Labels, spec.MaxNodes = r.Selector, labels.Merge(spec.Labels, r.Labels), r.MaxNodes
	if len(r.Selector) == 0 {
		spec.NodeSelector = map[string]string{corev1.LabelInstanceTypeStable: cmp.Or(spec.Labels[corev1.LabelInstanceTypeStable], r.Name)}
	}
	for key, selected := range spec.NodeSelector {
		if value, given := r.Labels[key]; given && value != selected {
			return nil, fmt.Errorf("--labels has %s=%s, but --selector has %[1]s=%[3]s", key, value, selected)
		}
		delete(spec.Labels, key)
	}
	if err := errors.Join(r.readCards(&spec), r.readAmounts(&spec), r.readTaints(&spec)); err != nil {
		return nil, err
	}
	_, err := autoscalers.Blank(&spec)
	return &v1alpha1.NodeType{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "NodeType"}, ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec,
	}, err
}

// nvidia-smi prints "23028 MiB".
var cardsPattern = regexp.MustCompile(`^\s*(\d+)\s*[xX]\s*(\S.*?)\s*:\s*([\d.]+)\s*(([KMGT]i?)?B?)\s*$`)

func (r *Request) readCards(spec *v1alpha1.NodeTypeSpec) error {
	if r.SlotsPerCard < 1 || r.SlotsPerCard > pools.MaxSlotsPerCard {
		return fmt.Errorf("--slots-per-card is %d: write 1 to %d", r.SlotsPerCard, pools.MaxSlotsPerCard)
	}
	for _, entry := range r.Cards {
		parts := cardsPattern.FindStringSubmatch(entry)
		if parts == nil {
			return fmt.Errorf("--cards has %.80q: write COUNTxMODEL:MEMORY, such as '4xNVIDIA A10G:23028Mi'; `nvidia-smi --query-gpu=name,memory.total --format=csv` has both", entry)
		}
		count, err := strconv.ParseInt(parts[1], 10, 32)
		if err != nil || count < 1 || count > api.MaxCards {
			return fmt.Errorf("--cards has %.80q: a node has from 1 to %d cards", entry, api.MaxCards)
		}
		// A card that is sold as 80GB has about 80Gi, and Kubernetes would read 7% less.
		if len(parts[5]) == 1 {
			return fmt.Errorf("--cards has %.80q, whose %s could be read two ways: write the memory that nvidia-smi reports, such as 23028Mi", entry, parts[4])
		}
		memory, _ := resource.ParseQuantity(parts[3] + parts[5]) // What does not parse is zero, which is refused below.
		memoryMiB, err := api.ParseMemory(memory)
		if err != nil || memoryMiB < 1024 {
			return fmt.Errorf("--cards has %.80q: write the memory of one card with its unit, such as 23028Mi or 80Gi", entry)
		}
		spec.Cards = append(spec.Cards, v1alpha1.NodeTypeCards{Count: int32(count), Model: parts[2], MemoryMiB: memoryMiB, Cores: 100, Slots: r.SlotsPerCard})
	}
	if len(spec.Cards) == 0 {
		return errors.New("give --from-node or --cards a value")
	}
	return nil
}

func (r *Request) readAmounts(spec *v1alpha1.NodeTypeSpec) error {
	if spec.Allocatable == nil {
		spec.Allocatable = corev1.ResourceList{}
	}
	for _, key := range slices.Sorted(maps.Keys(r.Allocatable)) {
		name := strings.TrimSpace(key)
		amount, err := resource.ParseQuantity(strings.TrimSpace(r.Allocatable[key]))
		if err != nil || amount.Sign() < 0 || strings.HasPrefix(name, api.Prefix) || len(validation.IsQualifiedName(name)) > 0 {
			return fmt.Errorf("--allocatable has %.80q: write amounts of all but the cards, such as cpu=46,memory=176Gi", name+"="+r.Allocatable[key])
		}
		native := []string{"cpu", "memory", "pods", "ephemeral-storage"}
		if !strings.Contains(name, "/") && !strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) && !slices.Contains(native, name) {
			return fmt.Errorf("--allocatable: %w", spelling.Unknown("resource", name, native))
		}
		spec.Allocatable[corev1.ResourceName(name)] = amount
	}
	if spec.Allocatable.Cpu().Sign() <= 0 || spec.Allocatable.Memory().CmpInt64(api.MiB) < 0 {
		return errors.New("--allocatable needs cpu, and memory with its unit, such as cpu=46,memory=176Gi")
	}
	if r.Price != "" {
		price, err := resource.ParseQuantity(r.Price)
		if err != nil || price.Sign() < 0 {
			return fmt.Errorf("--price is %.80q: write a number, such as 5.67", r.Price)
		}
		spec.Price = &price
	}
	return nil
}

func (r *Request) readTaints(spec *v1alpha1.NodeTypeSpec) error {
	if r.Taints != nil {
		spec.Taints = nil
	}
	for _, entry := range r.Taints {
		pair, effect, _ := strings.Cut(strings.TrimSpace(entry), ":")
		key, value, _ := strings.Cut(pair, "=")
		if effect == "" || len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 {
			return fmt.Errorf("--taints has %.80q: write KEY:EFFECT or KEY=VALUE:EFFECT, such as nvidia.com/gpu:NoSchedule", entry)
		}
		spec.Taints = append(spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return nil
}
