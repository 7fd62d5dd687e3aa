package authority

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"

	"github.com/ambit/ambit/internal/number"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/timespan"
	"github.com/ambit/ambit/internal/wildcard"
)

// Charge is what one call costs against one limit.
type Charge struct {
	Limit Limit
	Index int // in Contract.Limits

	// By is the value of the limit's By argument, in one spelling: 1, 1.0 and
	// "1" are alike, and so is text that differs in case or outer space.
	By string

	Amount decimal.Decimal // 1 for a limit on calls
	Cap    decimal.Decimal // Calls or Max
}

// String describes the limit, as in "600 calls of fs:* per 1m".
func (l Limit) String() string {
	text := fmt.Sprintf("%d calls of %s per %s", l.Calls, l.For, windowText(l.Per))
	if l.Sum != "" {
		text = fmt.Sprintf("%s in %q of %s per %s", l.Max, l.Sum, l.For, windowText(l.Per))
	}
	if l.By != "" {
		text += fmt.Sprintf(" for each %q", l.By)
	}
	return text
}

// widestAmount bounds the digits of an amount, so that exact sums stay small.
const widestAmount = 128

type limitRule struct {
	Limit
	calls   callPattern
	sum, by condition
	names   nameTree
	cap     decimal.Decimal
}

func compileLimit(l Limit) (r limitRule, err error) {
	r = limitRule{Limit: l, cap: decimal.NewFromInt(int64(l.Calls))}
	if r.calls, err = parseCallPattern(l.For); err != nil {
		return r, within("for", err)
	}
	switch counts := l.Calls != 0; {
	case l.Per <= 0:
		return r, within("per", timespan.ErrInvalid)
	case l.Calls < 0 || counts == (l.Sum != "") || counts == (l.Max != ""):
		return r, errors.New(`want either "calls", or both "sum" and "max"`)
	case !counts:
		n, ok := number.Parse(string(l.Max))
		if !ok || n.Sign() < 0 || n.Width() > widestAmount {
			return r, within("max", fmt.Errorf("want a number that is not negative, of at most %d digits", widestAmount/2))
		}
		r.cap = decimal.RequireFromString(n.String())
	}
	return r, cmp.Or(within("sum", r.reads(&r.sum, l.Sum)), within("by", r.reads(&r.by, l.By)))
}

func (r *limitRule) reads(k *condition, name string) (err error) {
	if name == "" {
		return nil
	}
	if k.path, err = parseArgumentPath(name); err != nil || k.isRest() {
		return errors.New(`want one argument's name, such as "amount" or "items.price"`)
	}
	k.name = name
	r.names.add(k.path)
	return nil
}

func (p callPattern) matches(resource, action string) bool {
	for _, reading := range p {
		if wildcard.Match(reading.resource, resource) && wildcard.Match(reading.action, action) {
			return true
		}
	}
	return false
}

// Charges returns what a request costs against each limit that covers it. It
// fails only for a request that Check denies.
func (g *Gate) Charges(request Request) ([]Charge, error) {
	charges, refusal, refused := g.charges(&request, true)
	if refused {
		return nil, fmt.Errorf("%w: %s", ErrInvalidRequest, refusal.reasons[0])
	}
	return charges, nil
}

// charges checks that each limit can be charged. It adds up, which allocates, only if asked.
func (g *Gate) charges(request *Request, addUp bool) (charges []Charge, refusal Verdict, refused bool) {
	for i := range g.limits {
		l := &g.limits[i]
		if !l.calls.matches(request.Resource, request.Action) {
			continue
		}
		if refusal, refused := l.names.refusesLookalike(request.Input); refused {
			return nil, refusal, true
		}
		amount, ok := l.amount(request.Input, addUp)
		if !ok {
			return nil, verdictf(Deny, "The limit of %s needs %s as a plain number that is not negative.", l.Limit, quote(l.Sum)).about(l.Sum), true
		}
		by, ok := l.account(request.Input)
		if !ok {
			return nil, verdictf(Deny, "The limit of %s needs %s as one string or number.", l.Limit, quote(l.By)).about(l.By), true
		}
		if addUp {
			charges = append(charges, Charge{l.Limit, i, oneSpelling(by), amount, l.cap})
		}
	}
	return charges, Verdict{}, false
}

func (r *limitRule) amount(input Arguments, addUp bool) (total decimal.Decimal, ok bool) {
	if r.Sum == "" {
		if addUp {
			total = decimal.NewFromInt(1)
		}
		return total, true
	}
	ok = r.sum.eachValue(input, func(v value) bool {
		return r.sum.eachElement(v, func(v value) bool {
			n, ok := amountOf(v)
			if ok = ok && n.Sign() >= 0 && n.Width() <= widestAmount; ok && addUp {
				total = total.Add(decimal.RequireFromString(n.String()))
			}
			return ok
		})
	})
	return total, ok
}

// account returns the one value of By. A call that gives several is ambiguous.
func (r *limitRule) account(input Arguments) (by string, ok bool) {
	if r.By == "" {
		return "", true
	}
	ok = r.by.eachValue(input, func(v value) bool {
		usable := v.Kind() != strictjson.Absent && v.Kind() != strictjson.Null && !isCompound(v) && strings.TrimSpace(v.text) != ""
		same := by == "" || by == v.text || oneSpelling(by) == oneSpelling(v.text)
		by = v.text
		return usable && same
	})
	return by, ok
}

func oneSpelling(text string) string {
	text = fold(strings.TrimSpace(norm.NFKC.String(text)))
	// Tools that read "+01" as a number take it for 1.
	bare := strings.TrimLeft(strings.TrimPrefix(text, "+"), "0")
	if bare != text && (bare == "" || bare[0] == '.') {
		bare = "0" + bare
	}
	if canonical, ok := number.Canonical(bare); ok {
		return canonical
	}
	return text
}

type flowRule struct {
	Flow
	from, to callPattern
}

func compileFlow(f Flow) (r flowRule, err error) {
	r.Flow = f
	if f.Decision >= Allow {
		return r, within("decision", errors.New(`a flow restricts: want "ask", "simulate" or "deny"`))
	}
	if r.from, err = parseCallPattern(f.From); err != nil {
		return r, within("from", err)
	}
	r.to, err = parseCallPattern(f.To)
	return r, within("to", err)
}

// FlowsFrom returns the flows whose From matches an action.
func (g *Gate) FlowsFrom(resource, action string) []Flow {
	return g.flowsWhere(func(f flowRule) bool { return f.from.matches(resource, action) })
}

// FlowsTo returns the flows whose To matches an action, strictest first.
func (g *Gate) FlowsTo(resource, action string) []Flow {
	flows := g.flowsWhere(func(f flowRule) bool { return f.to.matches(resource, action) })
	slices.SortStableFunc(flows, func(a, b Flow) int { return cmp.Compare(a.Decision, b.Decision) })
	return flows
}

func (g *Gate) flowsWhere(matches func(flowRule) bool) (flows []Flow) {
	for _, f := range g.flows {
		if matches(f) {
			flows = append(flows, f.Flow)
		}
	}
	return flows
}
