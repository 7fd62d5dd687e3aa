package authority

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/mailaddr"
	"github.com/ambit/ambit/internal/shell"
	"github.com/ambit/ambit/internal/weburl"
)

// The comparisons here are sound and not complete: each says true only if it holds for every call.

// detachedCall judges a contract's own values, with no disk.
func detachedCall() *call { return &call{gate: &Gate{disk: &disk{}}} }

func (r *rule) conditionsOn(name string) (found []*condition) {
	for i := range r.conditions {
		if r.conditions[i].name == name {
			found = append(found, &r.conditions[i])
		}
	}
	return found
}

// forbids reports whether r grants only calls without the argument.
func (r *rule) forbids(k *condition) bool {
	return r.named != nil && !r.named.hasRest && !k.isRest() && r.named.find(k.path[0]) == nil
}

func (r *rule) argumentNames() []string {
	names := slices.Collect(maps.Keys(r.Capability.Where))
	for _, k := range r.conditions {
		names = append(names, k.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// widerAt names an argument in which r may grant what outer does not.
func (r *rule) widerAt(outer *rule) (argument string, wider bool) {
	required := slices.ContainsFunc(r.conditions, func(k condition) bool { return !k.optional && !k.isRest() })
	if outer.needsInput && len(outer.conditions) == 0 && !r.needsInput && !required {
		return "input", true
	}
	for i := range outer.conditions {
		k := &outer.conditions[i]
		if k.isRest() && !slices.Equal(r.argumentNames(), outer.argumentNames()) {
			return k.name, true
		}
		vacuous := len(k.tests) == 0 && len(k.path) == 1 || k.optional && r.forbids(k)
		if !vacuous && !slices.ContainsFunc(r.conditionsOn(k.name), k.includes) {
			return k.name, true
		}
	}
	if outer.named == nil || outer.named.hasRest {
		return "", false
	}
	if r.named == nil {
		return rest, true
	}
	known := outer.argumentNames()
	for _, name := range r.argumentNames() {
		if !slices.ContainsFunc(known, func(n string) bool { return n == name || strings.HasPrefix(name, strings.TrimSuffix(n, "."+rest)+".") }) {
			return name, true
		}
	}
	return "", false
}

// includes reports whether k surely holds whenever inner does.
func (k *condition) includes(inner *condition) bool {
	if inner.optional && !k.optional || k.literal && !inner.literal || inner.hasLists && !k.hasLists || len(k.path) != len(inner.path) {
		return false
	}
	return all(k.tests, func(outer test) bool {
		return slices.ContainsFunc(inner.tests, func(t test) bool { return grantsWithin(t, outer) })
	})
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

// eachIn reports whether every inner entry is covered by some outer one.
func eachIn[T any](inner, outer []T, covers func(outer, inner T) bool) bool {
	return all(inner, func(i T) bool { return slices.ContainsFunc(outer, func(o T) bool { return covers(o, i) }) })
}

func listedValues(t test) ([]value, bool) {
	switch t := t.(type) {
	case *valueSet:
		return t.values, true
	case *scalarSet:
		return t.values, true
	}
	return nil, false
}

func grantsWithin(inner, outer test) bool {
	if values, ok := listedValues(inner); ok {
		return all(values, func(v value) bool { return outer.surely(detachedCall(), v) })
	}
	if reflect.TypeOf(inner) != reflect.TypeOf(outer) {
		return false
	}
	switch o := outer.(type) {
	case *rangeTest:
		i, floor := inner.(*rangeTest), o.floor()
		return floor.includes(i.floor(), 1) && o.upper.includes(i.upper, -1)
	case lengthTest:
		return inner.(lengthTest) <= o
	case *regexTest:
		return inner.(*regexTest).source == o.source
	case *pathTest:
		return o.Covers(&inner.(*pathTest).Set)
	case *urlTest:
		return eachIn(inner.(*urlTest).patterns, o.patterns, func(o, i weburl.Pattern) bool { return o.Covers(i) })
	case *emailTest:
		return eachIn(inner.(*emailTest).patterns, o.patterns, func(o, i mailaddr.Pattern) bool { return o.Surely(mailaddr.Address(i)) })
	case *commandTest:
		return eachIn(inner.(*commandTest).prefixes, o.prefixes, shell.Prefix.Covers)
	case *shapeTest:
		i := inner.(*shapeTest)
		return all(o.names, func(name string) bool {
			at := slices.Index(i.names, name)
			return at >= 0 && grantsWithin(i.members[at], o.members[slices.Index(o.names, name)])
		})
	}
	return false
}

// restrictsAllOf reports whether r restricts every call that other does, and as surely.
func (r *rule) restrictsAllOf(other *rule) bool {
	alike := slices.Equal(r.argumentNames(), other.argumentNames())
	return all(r.conditions, func(k condition) bool {
		if k.isRest() && !alike {
			return false
		}
		if (k.optional || k.isRest()) && other.Capability.Decision != Deny {
			// Then other also restricts by surely matching, with the argument absent.
			if _, wider := other.widerAt(r); wider || r.Capability.Decision == Deny {
				return false
			}
		}
		return slices.ContainsFunc(other.conditionsOn(k.name), func(o *condition) bool {
			return k.literal == o.literal && (o.optional || !k.optional) && k.hasLists == o.hasLists && k.readsShell == o.readsShell &&
				eachIn(k.tests, o.tests, restrictsWithin)
		})
	})
}

func restrictsWithin(inner, outer test) bool {
	if reflect.TypeOf(inner) != reflect.TypeOf(outer) {
		return false
	}
	switch o := outer.(type) {
	case *valueSet:
		return o.kinds == inner.(*valueSet).kinds && grantsWithin(inner, outer)
	case *scalarSet:
		return (o.nested || !inner.(*scalarSet).nested) && grantsWithin(inner, outer)
	case *rangeTest:
		i := inner.(*rangeTest)
		return o.lower.includes(i.lower, 1) && o.upper.includes(i.upper, -1)
	case *shapeTest:
		return spaced(o.raw) == spaced(inner.(*shapeTest).raw)
	}
	return grantsWithin(inner, outer)
}

// escapes reports whether restriction leaves alone every call that r surely matches.
func (r *rule) escapes(restriction *rule) bool {
	return slices.ContainsFunc(restriction.conditions, func(k condition) bool {
		absenceEscapes := k.optional && len(k.path) == 1 && restriction.Capability.Decision == Deny
		if k.isRest() || absenceEscapes && r.forbids(&k) {
			return !k.isRest()
		}
		return slices.ContainsFunc(r.conditionsOn(k.name), func(own *condition) bool {
			if own.optional && !absenceEscapes || k.literal && !own.literal || own.hasLists || k.hasLists || len(k.path) != len(own.path) {
				return false
			}
			return slices.ContainsFunc(own.tests, func(t test) bool {
				return slices.ContainsFunc(k.tests, func(other test) bool { return apart(t, other) })
			})
		})
	})
}

// apart reports whether restriction says no to all that grant surely holds for.
func apart(grant, restriction test) bool {
	if values, ok := listedValues(grant); ok {
		return all(values, func(v value) bool { return restriction.may(detachedCall(), v) == no })
	}
	if reflect.TypeOf(grant) != reflect.TypeOf(restriction) {
		return false
	}
	switch r := restriction.(type) {
	case *rangeTest:
		g := grant.(*rangeTest)
		return isEmptyRange(g.floor(), r.upper) || isEmptyRange(r.lower, g.upper)
	case *pathTest:
		return !r.Meets(&grant.(*pathTest).Set)
	case *urlTest:
		return noPair(grant.(*urlTest).patterns, r.patterns, func(g, r weburl.Pattern) bool { return r.MayHost(g.URL) || g.MayHost(r.URL) })
	case *emailTest:
		return noPair(grant.(*emailTest).patterns, r.patterns, func(g, r mailaddr.Pattern) bool {
			domains := weburl.HostMatches(g.Domain, r.Domain) || weburl.HostMatches(r.Domain, g.Domain)
			return domains && (g.Local == "" || r.May(mailaddr.Address(g)))
		})
	case *commandTest:
		return noPair(grant.(*commandTest).prefixes, r.prefixes, shell.Prefix.Meets)
	}
	return false
}

func noPair[T any](as, bs []T, meet func(a, b T) bool) bool {
	return all(as, func(a T) bool { return all(bs, func(b T) bool { return !meet(a, b) }) })
}

func isEmptyRange(lower, upper bound) bool {
	if !lower.set || !upper.set {
		return false
	}
	order := lower.Compare(upper.Number)
	return order > 0 || order == 0 && (lower.open || upper.open)
}
