// Package workloads carries what is said once on a workload down to its pod templates. A table of kinds says where
// an operator's object keeps those, how many pods each makes, and which of them come later than the rest.
package workloads

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"
)

//go:generate cp kinds.yaml ../../charts/kerf/workload-kinds.yaml

//go:embed kinds.yaml
var builtIn []byte

// A Kind is an operator's. Its paths are JSONPath, as kubectl has it.
// A condition is a path, which must lead to something, or PATH=VALUE. It is tried on the object, and on the part.
type Kind struct {
	Group    string `json:"group"`
	Kind     string `json:"kind"`
	Resource string `json:"resource"`
	Parts    []Part `json:"parts"`
	// GroupBy is for an object that makes several gangs: pods with equal values of these labels are one, and Gangs leads to their number.
	GroupBy []string `json:"groupBy"`
	Gangs   string   `json:"gangs"`
	// SizeAnnotation, on a pod, gives the size of its gang.
	SizeAnnotation string `json:"sizeAnnotation"`
	// LaterPartsApart makes each part that comes later a gang of its own, as it may start only when the others have ended.
	LaterPartsApart bool `json:"laterPartsApart"`
	// FirstAloneIf holds if some pods are made only once another has a node.
	FirstAloneIf []string `json:"firstAloneIf"`
}

// A Part is pods that are alike, one for each match of At. Its other paths start there.
type Part struct {
	At string `json:"at"`
	// Template lists where the pod template may be. The default is .template.
	Template []string `json:"template"`
	// Count and AtMost are products, in which a missing number is 1. AtMost counts only if its last is there.
	Count  []string `json:"count"`
	AtMost []string `json:"atMost"`
	Less   int      `json:"less"`
	// Each of these lists holds if any of its conditions does. Later pods are made only once the others run.
	If      []string `json:"if"`
	Unless  []string `json:"unless"`
	LaterIf []string `json:"laterIf"`
	// Flat says that there is no template: the part itself has labels and annotations, and Requests says what each pod needs.
	Flat     bool      `json:"flat"`
	Requests []Request `json:"requests"`
}

// A Request is a resource, or a path to its name, with where its amount may be.
type Request struct {
	Name   string   `json:"name"`
	Amount []string `json:"amount"`
}

// A Table lists kinds. A later one replaces an earlier of its name.
type Table []Kind

// BuiltIn returns the kinds that need no configuration.
func BuiltIn() Table {
	var table Table
	if err := table.Add(builtIn); err != nil {
		panic(err) // A test reads them.
	}
	return table
}

// Add reads a list of kinds in YAML or JSON.
func (t *Table) Add(text []byte) error {
	var kinds []Kind
	// Strict YAML would take a key that overrides a merge for a duplicate.
	plain, err := yaml.YAMLToJSON(text)
	if err == nil {
		err = yaml.UnmarshalStrict(plain, &kinds)
	}
	for _, kind := range kinds {
		if fault := kind.check(); fault != nil {
			err = errors.Join(err, fmt.Errorf("kind %q: %w", kind.Kind, fault))
		}
	}
	if err == nil {
		*t = append(*t, kinds...)
	}
	return err
}

func (k Kind) check() error {
	if k.Group == "" || k.Kind == "" || k.Resource == "" || len(k.Parts) == 0 {
		return errors.New("it needs group, kind, resource and parts")
	}
	paths := slices.Clone(k.FirstAloneIf)
	if k.Gangs != "" {
		paths = append(paths, k.Gangs)
	}
	for _, part := range k.Parts {
		paths = slices.Concat(paths, []string{part.At}, part.Template, part.Count, part.AtMost, part.If, part.Unless, part.LaterIf)
		for _, request := range part.Requests {
			if paths = append(paths, request.Amount...); strings.HasPrefix(request.Name, ".") {
				paths = append(paths, request.Name)
			}
		}
	}
	for _, path := range paths {
		path, _ = splitCondition(path)
		if _, err := jsonpath.Parse("", "{"+path+"}"); err != nil || !strings.HasPrefix(path, ".") {
			return fmt.Errorf("%q is not a path like .spec.workers[*]", path)
		}
	}
	return nil
}

// Find returns the kind of that name, or nil.
func (t Table) Find(name schema.GroupKind) *Kind {
	for i := range slices.Backward(t) {
		if t[i].Group == name.Group && t[i].Kind == name.Kind {
			return &t[i]
		}
	}
	return nil
}

// Labelling returns the kind whose controller has given a pod, or its template, these labels to tell its gangs apart, or nil.
func (t Table) Labelling(labels map[string]string) *Kind {
	for i := range slices.Backward(t) {
		if by := t[i].GroupBy; len(by) > 0 && labels[by[0]] != "" {
			return &t[i]
		}
	}
	return nil
}
