package dashboard

import (
	"reflect"
	"slices"
)

// public lists, as Type.Field, the texts about nodes and cards that every tenant may read.
var public = []string{
	"Node.Name", "Node.Trouble", "Node.Domains",
	"Card.Node", "Card.UUID", "Card.Model", "Card.Fault", "Card.Unreadable",
	"Layout.LargestFree", "Place.Profile", "Place.Closed", "MIGInstance.Profile",
	"Tenant.IdleReason", "ReservedRoom.Node", "ReservedRoom.UUID",
}

// personal lists the texts that a tenant may read inside a struct whose Namespace is its own.
var personal = []string{"Namespace", "Pod", "Queue", "Group"}

// anonymous returns a copy of the value for the tenant of a namespace. It keeps numbers and booleans, and of all else
// only what is listed above. So a text that the overview gains is left out until someone has judged it.
func anonymous[T any](value T, namespace string) (copied T) {
	copierOf(reflect.TypeFor[T](), namespace)(reflect.ValueOf(&copied).Elem(), reflect.ValueOf(value), false)
	return copied
}

// A copier is told whether it is inside something that is the tenant's own.
type copier func(to, from reflect.Value, own bool)

func copyWhole(to, from reflect.Value, _ bool) { to.Set(from) }

func copyIfOwn(to, from reflect.Value, own bool) {
	if own {
		to.Set(from)
	}
}

// copierOf looks at each type once, and not at each of a large cluster's shares.
func copierOf(t reflect.Type, namespace string) copier {
	switch zero := reflect.Zero(t); {
	case zero.CanInt() || zero.CanUint() || zero.CanFloat() || t.Kind() == reflect.Bool:
		return copyWhole
	case t.Kind() == reflect.Struct:
		return structCopier(t, namespace)
	case t.Kind() == reflect.Pointer:
		copyTarget := copierOf(t.Elem(), namespace)
		return func(to, from reflect.Value, own bool) {
			if !from.IsNil() {
				to.Set(reflect.New(t.Elem()))
				copyTarget(to.Elem(), from.Elem(), own)
			}
		}
	case t.Kind() == reflect.Slice:
		copyItem := copierOf(t.Elem(), namespace)
		return func(to, from reflect.Value, own bool) {
			if !from.IsNil() {
				to.Set(reflect.MakeSlice(t, from.Len(), from.Len()))
			}
			for i := range from.Len() {
				copyItem(to.Index(i), from.Index(i), own)
			}
		}
	}
	return func(_, _ reflect.Value, _ bool) {}
}

func structCopier(t reflect.Type, namespace string) copier {
	fields := make([]copier, t.NumField())
	for i := range fields {
		switch field := t.Field(i); {
		case !field.IsExported() || field.Tag.Get("json") == "-":
		case slices.Contains(public, t.Name()+"."+field.Name):
			fields[i] = copyWhole
		case slices.Contains(personal, field.Name) && field.Type.Kind() == reflect.String:
			fields[i] = copyIfOwn
		default:
			fields[i] = copierOf(field.Type, namespace)
		}
	}
	owner, hasOwner := t.FieldByName("Namespace")
	return func(to, from reflect.Value, own bool) {
		if hasOwner {
			own = from.FieldByIndex(owner.Index).String() == namespace
		}
		for i, copyField := range fields {
			if copyField != nil {
				copyField(to.Field(i), from.Field(i), own)
			}
		}
	}
}
