// Feedback follows friction reports from an agent to a person's review. It
// works in a temporary folder and sends nothing.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/ambit/ambit/feedback"
)

func main() {
	dir, err := os.MkdirTemp("", "afp")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), feedback.Router{Dir: dir}), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, router feedback.Router) error {
	for _, observed := range []string{
		"cannot read invoices/7.pdf for ann@customer.example",
		"cannot read invoices/9.pdf for bob@customer.example",
		"cannot reach postgres://app:" + "swordfish@db/invoices",
	} {
		_, err := router.Submit(ctx, newReport(observed), feedback.SinkDraft)
		if errors.Is(err, feedback.ErrSecret) {
			fmt.Println("refused:", err)
		} else if err != nil {
			return err
		}
	}

	drafts, err := router.Drafts()
	if err != nil {
		return err
	}
	var reports []*feedback.Report
	for _, draft := range drafts {
		reports = append(reports, draft.Report)
	}
	for _, group := range feedback.Harvest(reports) {
		fmt.Printf("%d drafts about %s: %s\n", group.Count, group.Subject, group.Example.Observed)
	}

	_, err = router.Promote(ctx, reports[0].ID, feedback.SinkGitHub)
	fmt.Println("kept here, since the tool has no manifest:", errors.Is(err, feedback.ErrNotPermitted))
	return nil
}

func newReport(observed string) *feedback.Report {
	return feedback.Report{
		Subject:     "pkg:npm/example-invoices@1.4.0",
		Goal:        "Find the total of an invoice",
		Expectation: "The invoice's text",
		Observed:    observed,
		Friction:    feedback.Bug,
		Fault:       feedback.FaultTool,
		Severity:    feedback.Blocked,
	}.Complete(time.Now())
}
