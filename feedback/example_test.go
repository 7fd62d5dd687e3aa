package feedback_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/ambit/ambit/feedback"
)

func ExampleRouter_Submit() {
	dir, err := os.MkdirTemp("", "afp")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()

	report := feedback.Report{
		Subject:     "pkg:npm/example-linter@2.1.0",
		Goal:        "Get the lint findings as JSON",
		Expectation: "--format json prints only JSON",
		Observed:    "A banner comes first",
		Friction:    feedback.WrongOutput,
		Fault:       feedback.FaultTool,
		Severity:    feedback.Degraded,
	}.Complete(time.Now())
	receipt, err := feedback.Router{Dir: dir}.Submit(ctx, report, feedback.SinkDraft)

	fmt.Println(receipt.Sink, err)
	// Output: draft <nil>
}

func ExampleBuildReport() {
	_, err := feedback.BuildReport([]byte(`{"subject_uri": "pkg:npm/a", "goal": "Lint", "expectation": "JSON",
		"friction_type": "bug", "fault_domain": "tool", "severity": "dire"}`), time.Now())
	fmt.Println(err)
	// Output:
	// invalid report:
	//   observed: is required
	//   severity: want one of blocked, degraded, cosmetic
}

func ExampleScreen() {
	screened, _ := feedback.Screen([]byte(`{"observed": "write to help@linter.example"}`))
	fmt.Println(string(screened))
	_, err := feedback.Screen([]byte(`{"inputs_redacted": {"password": "swordfish"}}`))
	fmt.Println(err)
	// Output:
	// {"observed": "write to [REDACTED_EMAIL]"}
	// the report holds a secret in inputs_redacted; take it out and try again
}

func ExampleOwns() {
	fmt.Println(feedback.Owns("https://api.example/v1", "https://api.example/v1/charges"))
	fmt.Println(feedback.Owns("https://api.example/v1", "https://api.example/v1/../admin"))
	// Output:
	// true
	// false
}
