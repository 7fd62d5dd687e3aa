package card_test

import (
	"fmt"
	"time"

	"github.com/ambit/ambit/card"
)

func ExampleCard_Validate() {
	c := card.New("shopper", []string{"honesty"}, time.Now())
	fmt.Println(c.Validate())
	c.Autonomy.ForbiddenActions = []string{"search"}
	fmt.Println(c.Validate() != nil)
	// Output:
	// <nil>
	// true
}

func ExampleParseCondition() {
	condition, _ := card.ParseCondition(`amount > 100 and not (vendor in ["acme", "initech"])`)
	parameters, _ := card.FieldsOf(map[string]string{"amount": "1,000", "vendor": "unknown"})
	fmt.Println(condition.Holds(&card.Facts{Parameters: parameters}))
	// Output: true
}
