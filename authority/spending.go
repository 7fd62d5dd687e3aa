package authority

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/store"
)

// addCharges gives a ruling one charge for each counter that the call touches,
// in the contract and in every link, so a child's spending counts above it.
func (s *State) addCharges(ruling Ruling, grant *Grant, request Request) (Ruling, error) {
	for place, gate := range grant.gates {
		charges, err := gate.Charges(request)
		if err != nil {
			return Ruling{}, err
		}
		for _, charge := range charges {
			if charge.Amount.GreaterThan(charge.Cap) {
				return Ruling{Verdict: grant.overLimit(place, charge, decimal.Zero)}, nil
			}
			ruling.costs = mergeCosts(ruling.costs, []cost{{
				op: store.Charge{
					Counter: s.key(limitSpace, grant.counterName(place, charge)),
					Amount:  charge.Amount,
					Bounds:  []store.Bound{{Max: charge.Cap, Window: charge.Limit.Per}},
				},
				refused: func(refusal *store.Refusal) Verdict { return grant.overLimit(place, charge, refusal.Used) },
			}})
		}
	}
	return ruling, nil
}

// counterName names what is counted and for whom, and leaves out the cap, the
// window and the contract's id: editing or reissuing a contract resets nothing.
func (g *Grant) counterName(place int, charge Charge) string {
	parts := []string{charge.Limit.For, charge.Limit.Sum, charge.Limit.By, charge.By}
	for _, gate := range g.gates[:place+1] {
		parts = append(parts, gate.contract.SubjectAgentID)
	}
	var name []byte
	for _, part := range parts {
		name = appendMember(name, ",", part)
	}
	return sha256Hex(name)
}

func (g *Grant) overLimit(place int, charge Charge, used decimal.Decimal) Verdict {
	owner := "the contract"
	if len(g.gates) > 1 {
		owner = linkName(place, g.gates[place].contract.ContractID)
	}
	if charge.Amount.GreaterThan(charge.Cap) {
		return verdictf(Deny, "Over the limit of %s in %s: this call alone needs %s.", charge.Limit, owner, charge.Amount).about(charge.Limit.Sum)
	}
	left := decimal.Max(charge.Cap.Sub(used), decimal.Zero)
	return verdictf(Deny, "Over the limit of %s in %s: this call needs %s, and %s is left.", charge.Limit, owner, charge.Amount, left).about(charge.Limit.Sum)
}

// mergeCosts appends more to costs. Limits that count the same thing share a
// counter, which is charged once and held to the bounds of both.
func mergeCosts(costs, more []cost) []cost {
	costs = slices.Clone(costs)
	for _, added := range more {
		charge, isCharge := added.op.(store.Charge)
		i := slices.IndexFunc(costs, func(c cost) bool {
			held, ok := c.op.(store.Charge)
			return isCharge && ok && held.Counter == charge.Counter
		})
		if i < 0 {
			costs = append(costs, added)
			continue
		}
		first, held := costs[i], costs[i].op.(store.Charge)
		charge.Bounds = slices.Concat(held.Bounds, charge.Bounds)
		costs[i] = cost{charge, func(refusal *store.Refusal) Verdict {
			if refusal.Bound < len(held.Bounds) {
				return first.refused(refusal)
			}
			shifted := *refusal
			shifted.Bound -= len(held.Bounds)
			return added.refused(&shifted)
		}}
	}
	return costs
}
