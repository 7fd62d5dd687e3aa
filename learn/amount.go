package learn

import (
	"errors"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/number"
	"github.com/ambit/ambit/internal/provenance"
)

var errNumber = errors.New("has a number that is too large to compare")

// boundOf is the next round number beyond an amount: 1, 2 or 5 times a power of ten.
func (a *argument) boundOf(text string) (string, bool) {
	const widest = 30
	if n, ok := number.ParsePlain(text); !ok || n.Width() > widest {
		return "", false
	}
	value, err := decimal.NewFromString(text)
	if err != nil || value.IsZero() || a.exact {
		return value.String(), err == nil
	}
	for exponent := int32(-2); ; exponent++ {
		for _, digit := range []int64{1, 2, 5} {
			if bound := decimal.New(digit, exponent); bound.GreaterThanOrEqual(value.Abs()) {
				return decimal.New(digit*int64(value.Sign()), exponent).String(), true
			}
		}
	}
}

// rangeOf spans the bounds and zero, which is a grant's lower bound by default.
func rangeOf(bounds set) (least, most authority.Number) {
	low, high := decimal.Zero, decimal.Zero
	for text := range bounds {
		bound := decimal.RequireFromString(text)
		low, high = decimal.Min(low, bound), decimal.Max(high, bound)
	}
	if low.IsNegative() {
		least = authority.Number(low.String())
	}
	return least, authority.Number(high.String())
}

func isJSONNumber(entry string) bool { return entry[0] == '-' || entry[0] >= '0' && entry[0] <= '9' }

func isComparable(entry string) bool {
	_, ok := number.Canonical(entry)
	return ok || !isJSONNumber(entry)
}

// plainNumber spells 7.0 as 7, and leaves other JSON as it is.
func plainNumber(entry string) string {
	if text, ok := number.Canonical(entry); ok && isJSONNumber(entry) {
		return text
	}
	return entry
}

func isAccount(entry string) bool {
	return slices.ContainsFunc(slices.Collect(provenance.Addresses(entry)), func(id provenance.Identifier) bool { return id.Kind == provenance.Account })
}
