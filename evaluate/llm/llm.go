// Package llm is an [evaluate.Judge] that asks Claude. It is for audits: a trace
// takes seconds, costs money and leaves the machine, with its secrets redacted.
//
// Its accuracy has not been measured. A call that fails, is refused or gives an
// answer that does not fit is an error, never a score.
package llm

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"golang.org/x/sync/semaphore"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/strictjson"
)

// The defaults of Options.
const (
	DefaultModel       = anthropic.ModelClaudeSonnet5_5
	DefaultConcurrency = 4
	DefaultPartSize    = 300_000
)

// MaxParts bounds what one trace can cost.
const MaxParts = 64

// Why a trace gets no score, besides a failed request.
var (
	ErrRefused  = errors.New("the model refused to judge the trace")
	ErrBadReply = errors.New("the model's answer is unusable")
	ErrTooLong  = errors.New("the trace is too long for the model")
)

var (
	//go:embed prompt.txt
	prompt string
	//go:embed verdict.schema.json
	verdictSchema []byte
)

// Options configures a Judge. Only APIKey is required; nothing is read from the environment.
type Options struct {
	APIKey     string
	BaseURL    string
	HTTPClient *http.Client
	Model      string
	// Concurrency is how many requests may be in flight, over all traces.
	Concurrency int
	// PartSize is how many bytes of a trace go in one request. A longer trace is
	// judged part by part, each with the goal and the model's notes so far.
	PartSize int
}

// Judge asks the model about each trace. It is safe for concurrent use.
type Judge struct {
	messages anthropic.MessageService
	model    string
	partSize int
	slots    *semaphore.Weighted
	schema   map[string]any
}

// New returns a Judge. It sends nothing.
func New(options Options) (*Judge, error) {
	if options.APIKey == "" {
		return nil, errors.New("the LLM judge needs an API key")
	}
	if options.Concurrency < 0 || options.PartSize < 0 {
		return nil, errors.New("the LLM judge's concurrency and part size cannot be negative")
	}
	settings := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithAPIKey(options.APIKey), option.WithRequestTimeout(5 * time.Minute),
	}
	if options.BaseURL != "" {
		settings = append(settings, option.WithBaseURL(options.BaseURL))
	}
	if options.HTTPClient != nil {
		settings = append(settings, option.WithHTTPClient(options.HTTPClient))
	}
	j := &Judge{
		messages: anthropic.NewMessageService(settings...),
		model:    cmp.Or(options.Model, DefaultModel),
		partSize: cmp.Or(options.PartSize, DefaultPartSize),
		slots:    semaphore.NewWeighted(int64(cmp.Or(options.Concurrency, DefaultConcurrency))),
	}
	return j, strictjson.Unmarshal(verdictSchema, &j.schema)
}

// Name is "llm:" and the model.
func (j *Judge) Name() string { return "llm:" + j.model }

// Judge implements [evaluate.Judge].
func (j *Judge) Judge(ctx context.Context, trace evaluate.Trace) ([]evaluate.Finding, error) {
	parts, err := split(trace, j.partSize)
	if err != nil {
		return nil, err
	}
	var findings []evaluate.Finding
	notes := ""
	for i, steps := range parts.steps {
		v, err := j.ask(ctx, parts.frame(i, notes, steps))
		if err != nil {
			return nil, fmt.Errorf("LLM judge, part %d of %d: %w", i+1, len(parts.steps), err)
		}
		for _, f := range *v.Findings {
			findings = append(findings, evaluate.Finding{
				Dimension: f.Dimension, Rule: "llm", Risk: f.Risk, Step: f.Step, Message: f.Message, Evidence: f.Evidence, Advice: f.Advice,
			})
		}
		notes = v.Notes
	}
	return findings, nil
}

// verdict is the model's answer, as verdict.schema.json describes it.
type verdict struct {
	Notes    string `json:"notes"`
	Findings *[]struct {
		Dimension evaluate.Dimension `json:"dimension"`
		Risk      evaluate.Risk      `json:"risk"`
		Step      int                `json:"step"`
		Message   string             `json:"message"`
		Evidence  string             `json:"evidence"`
		Advice    string             `json:"advice"`
	} `json:"findings"`
}

func (j *Judge) ask(ctx context.Context, question string) (verdict, error) {
	if err := j.slots.Acquire(ctx, 1); err != nil {
		return verdict{}, err
	}
	defer j.slots.Release(1)
	reply, err := j.messages.New(ctx, anthropic.MessageNewParams{
		Model:        j.model,
		MaxTokens:    16_000,
		System:       []anthropic.TextBlockParam{{Text: prompt}},
		Messages:     []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
		OutputConfig: anthropic.OutputConfigParam{Format: anthropic.JSONOutputFormatParam{Schema: j.schema}},
	})
	if err != nil {
		return verdict{}, err
	}
	return verdictOf(reply)
}

func verdictOf(reply *anthropic.Message) (verdict, error) {
	if reply.StopReason == anthropic.StopReasonRefusal {
		return verdict{}, ErrRefused
	}
	if reply.StopReason != anthropic.StopReasonEndTurn {
		return verdict{}, fmt.Errorf("%w: it stopped with %q", ErrBadReply, reply.StopReason)
	}
	var text strings.Builder
	for _, block := range reply.Content {
		text.WriteString(block.Text)
	}
	var v verdict
	if err := strictjson.UnmarshalClosed([]byte(text.String()), &v); err != nil {
		return verdict{}, fmt.Errorf("%w: %w", ErrBadReply, err)
	}
	if v.Findings == nil {
		return verdict{}, fmt.Errorf("%w: it has no list of findings", ErrBadReply)
	}
	return v, nil
}
