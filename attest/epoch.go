package attest

import (
	"errors"
	"fmt"
	"strconv"
	"time"
)

// The length of the time window in which a member attests once to a verifier.
const (
	DefaultWindow = time.Hour
	MaxWindow     = 24 * time.Hour
)

// windowGrace lets a proof cross the edge of its window, in transit or between clocks.
const windowGrace = 30 * time.Second

// Binding is the occasion of a proof, outside which it is worthless. It is an
// alias so that package handshake can name the same type without importing gnark.
type Binding = struct {
	Verifier  string // the DID that checks the proof
	Presenter string // the DID that shows it
	Session   string
}

func bindingElement(b Binding) (Element, error) {
	if b.Verifier == "" || b.Presenter == "" || b.Session == "" {
		return Element{}, errors.New("a binding needs a verifier, a presenter and a session")
	}
	return hashToField("binding", b.Verifier, b.Presenter, b.Session), nil
}

func windowOrDefault(window time.Duration) (time.Duration, error) {
	if window == 0 {
		return DefaultWindow, nil
	}
	if window < 0 || window > MaxWindow || window%time.Second != 0 {
		return 0, fmt.Errorf("the window is %v; want whole seconds, from 1s to %v", window, MaxWindow)
	}
	return window, nil
}

// epochAt names a verifier's window around a moment, and says when that ends.
func epochAt(verifier string, window time.Duration, at time.Time) (epoch Element, end time.Time) {
	length := int64(window / time.Second)
	start := at.Unix() - (at.Unix()%length+length)%length
	epoch = hashToField("epoch", verifier, strconv.FormatInt(start, 10), strconv.FormatInt(length, 10))
	return epoch, time.Unix(start+length, 0)
}

// openEpochEnd says when epoch ends, if the verifier accepts it now.
func openEpochEnd(epoch Element, verifier string, window time.Duration, now time.Time) (end time.Time, open bool) {
	grace := min(windowGrace, window)
	for _, at := range []time.Time{now, now.Add(-grace), now.Add(grace)} {
		if candidate, end := epochAt(verifier, window, at); candidate == epoch {
			return end, true
		}
	}
	return time.Time{}, false
}
