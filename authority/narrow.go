package authority

import (
	"errors"
	"fmt"
	"slices"
)

// ErrWider refuses a child contract that could give a laxer answer than its parent.
var ErrWider = errors.New("the child is wider than its parent")

func widerf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrWider, fmt.Sprintf(format, args...))
}

// CanDelegate reports where child could give a laxer answer than parent, with
// an error that is ErrWider. When it cannot prove a child narrower, it refuses.
// Limits, flows and times that child leaves out are inherited, since every link
// of a chain is asked about each call.
func CanDelegate(parent, child *Contract) error {
	p, err := outlineOf(parent)
	if err != nil {
		return fmt.Errorf("parent: %w", err)
	}
	c, err := outlineOf(child)
	if err != nil {
		return fmt.Errorf("child: %w", err)
	}
	if err := c.termsWithin(p); err != nil {
		return err
	}
	openings, own := c.scopes, c.restrictions()
	if c.Otherwise == Ask {
		everything := nameOrPattern{"*", true}
		openings = append(slices.Clip(openings), scope{&rule{Index: -1, Capability: Capability{Decision: Ask}}, everything, everything})
	}
	for _, s := range openings {
		if s.grants() {
			if err := own.staysWithin(p, s, own.ceiling(s)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *outline) termsWithin(parent *outline) error {
	switch {
	case o.Otherwise > parent.Otherwise:
		return widerf(`"otherwise" is "ask" where the parent denies`)
	case !parent.ExpiresAt.IsZero() && o.ExpiresAt.After(parent.ExpiresAt):
		return widerf("it expires after the parent, at %s", instantText(o.ExpiresAt))
	case len(o.Capabilities) > 0 || o.Otherwise == Ask:
		if !parent.protect.IsEmpty() && !o.protect.Covers(&parent.protect) {
			return widerf(`"protect" must keep the parent's %s, and add no exception to them`, listed(quoteEach(parent.Protect), ", "))
		}
	}
	for _, l := range o.limits {
		for _, outer := range parent.limits {
			if l.For == outer.For && l.Sum == outer.Sum && l.By == outer.By && l.Per == outer.Per && l.cap.GreaterThan(outer.cap) {
				return widerf("its limit of %s is above the parent's %s", l.Limit, outer.Limit)
			}
		}
	}
	return nil
}

// staysWithin checks one grant of o, whose answer is at most laxest.
func (o *outline) staysWithin(parent *outline, s scope, laxest Decision) error {
	if laxest == Deny {
		return nil
	}
	name := `"otherwise": "ask"`
	if s.Index >= 0 {
		name = s.String()
	}
	if parent.Otherwise < laxest && !parent.grantsAllOf(s) {
		return parent.whyNotGranted(s, name)
	}
	for _, r := range parent.restrictions().meeting(s) {
		if r.decision() < laxest && !s.escapes(r.rule) && !o.repeats(r, s) {
			return widerf("%s may answer %s to a call of %s that the parent's %s answers with %s; repeat that rule, or narrow this one", name, laxest, s.call(), r, r.decision())
		}
	}
	return nil
}

// grantsAllOf reports whether one grant of o matches every call that s does.
func (o *outline) grantsAllOf(s scope) bool {
	return o.anyMeeting(s, func(own scope) bool {
		if !own.grants() || !own.covers(s) {
			return false
		}
		_, wider := s.widerAt(own.rule)
		return !wider
	})
}

func (o *outline) whyNotGranted(s scope, name string) error {
	for _, own := range o.meeting(s) {
		if own.grants() && own.covers(s) {
			argument, _ := s.widerAt(own.rule)
			return widerf("%s admits more for the argument %s than the parent's %s", name, quote(argument), own)
		}
	}
	return widerf("%s grants %s, which the parent does not", name, s.call())
}

// repeats reports whether o restricts, within the grant s, all that the parent's r does.
func (o *outline) repeats(r, s scope) bool {
	shared := scope{r.rule, r.resource.narrowest(s.resource), r.action.narrowest(s.action)}
	return o.anyMeeting(shared, func(own scope) bool {
		// Such a deny only asks when it cannot tell, which is laxer than to simulate.
		softens := o.Otherwise == Ask && own.decision() == Deny && r.decision() == Simulate && len(own.conditions) > 0
		return own.decision() <= r.decision() && !softens && (own.covers(shared) || own.covers(s)) && own.restrictsAllOf(r.rule)
	})
}
