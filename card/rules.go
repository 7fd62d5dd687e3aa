package card

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Rules are a card's bounds, compiled. They do not follow later changes to the card.
type Rules struct {
	bounded, forbidden map[string]bool
	// Triggers are the card's own, in order, then one for its max_autonomous_value.
	Triggers []Rule
}

// Rule is a compiled trigger.
type Rule struct {
	Trigger
	// Err is why the condition did not compile. Such a rule always holds.
	Err       error
	condition *Condition
	spending  bool // applies only to an action that is carried out
}

// Compile prepares a card's bounds. See [Rules.Err] for conditions that do not compile.
func Compile(c *Card) *Rules {
	rules := &Rules{bounded: setOf(c.Autonomy.BoundedActions), forbidden: forbiddenNames(c.Autonomy.ForbiddenActions)}
	for _, entry := range c.Autonomy.BoundedActions {
		rules.bounded[describedName(entry)] = true
	}
	for _, trigger := range c.Autonomy.EscalationTriggers {
		condition, err := ParseCondition(trigger.Condition)
		rules.Triggers = append(rules.Triggers, Rule{Trigger: trigger, Err: err, condition: condition})
	}
	if limit := c.Autonomy.MaxAutonomousValue; limit != nil {
		rules.Triggers = append(rules.Triggers, spendingRule(*limit))
	}
	return rules
}

// spendingRule also fires for an amount in another currency, which cannot be compared.
func spendingRule(limit Money) Rule {
	amount, currency := strconv.FormatFloat(limit.Amount, 'f', -1, 64), cmp.Or(limit.Currency, "USD")
	pattern := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace("(?i)^" + regexp.QuoteMeta(currency) + "$")
	condition, err := ParseCondition(fmt.Sprintf(`amount > %s or (amount and currency and not currency matches "%s")`, amount, pattern))
	return Rule{
		Condition: "amount > max_autonomous_value of " + amount + " " + currency, Action: Escalate,
		Reason: "The agent may spend at most " + amount + " " + currency + " on its own",
		Err:    err, condition: condition, spending: true,
	}
}

// Err reports the conditions that did not compile.
func (r *Rules) Err() error {
	var faults []error
	for _, rule := range r.Triggers {
		if rule.Err != nil {
			faults = append(faults, fmt.Errorf("trigger %.200q: %w", rule.Condition, rule.Err))
		}
	}
	return errors.Join(faults...)
}

// Holds reports whether the trigger fires.
func (r *Rule) Holds(facts *Facts) bool {
	if r.Err != nil {
		return true
	}
	if r.spending && (facts.Type == "recommend" || facts.Type == "escalate" || facts.Type == "deny") {
		return false
	}
	return r.condition.Holds(facts)
}

// Bounded reports whether every part of an action's name is a bounded action.
// A name's parts are separated by ", ". The entry "exec: run commands" covers
// "exec", but "fs:read" does not cover "fs".
func (r *Rules) Bounded(name string) bool {
	part, rest := nextPart(name)
	for part != "" && r.bounded[part] {
		if part, rest = nextPart(rest); part == "" {
			return true
		}
	}
	return false
}

// Forbidden reports whether an action's name, or any part of it, is forbidden.
func (r *Rules) Forbidden(name string) bool {
	part, rest := nextPart(name)
	if len(part) != len(name) && r.forbidden[name] {
		return true
	}
	for ; part != ""; part, rest = nextPart(rest) {
		if r.forbidden[part] {
			return true
		}
	}
	return false
}

// nextPart returns the first part of a name that is not empty.
func nextPart(name string) (part, rest string) {
	if strings.IndexByte(name, ',') < 0 {
		return strings.TrimSpace(name), ""
	}
	for rest = name; part == "" && rest != ""; part = strings.TrimSpace(part) {
		part, rest, _ = strings.Cut(rest, ", ")
	}
	return part, rest
}

// describedName is the name in "name: what it does", and any other entry whole.
func describedName(entry string) string {
	if name, description, _ := strings.Cut(entry, ":"); description == "" || strings.ContainsFunc(description, unicode.IsSpace) {
		return strings.TrimSpace(name)
	}
	return entry
}

// forbiddenNames reads entries broadly: "fs:delete" also forbids the whole of "fs".
func forbiddenNames(entries []string) map[string]bool {
	names := setOf(entries)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, ":")
		names[strings.TrimSpace(name)] = true
		if name, _, described := strings.Cut(entry, ": "); described {
			names[strings.TrimSpace(name)] = true
		}
	}
	return names
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
