package main

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/ambit/ambit/guard"
)

// guarded puts a guard in front of a node's tools. It comes last, so that no other
// middleware changes the arguments after they are checked.
func guarded(g *guard.Guard, resource string, config compose.ToolsNodeConfig) *compose.ToolsNodeConfig {
	toolOf := map[string]string{} // eino tells a middleware the alias, which no rule would match
	for name, aliases := range config.ToolAliases {
		for _, alias := range aliases.NameAliases {
			toolOf[alias] = name
		}
	}
	texts := runner[string]{g, resource, toolOf, joinTexts, func(text string) string { return text }}
	results := runner[*schema.ToolResult]{g, resource, toolOf, encodeResults, textResult}
	config.ToolCallMiddlewares = append(slices.Clip(config.ToolCallMiddlewares), middleware(texts, results))
	return &config
}

// middleware sets a field for each kind of tool: a kind left out would run unguarded.
func middleware(texts runner[string], results runner[*schema.ToolResult]) compose.ToolMiddleware {
	return compose.ToolMiddleware{
		Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
			return func(ctx context.Context, in *compose.ToolInput) (*compose.ToolOutput, error) {
				chunks, err := texts.run(ctx, in, func() ([]string, error) {
					out, err := next(ctx, in)
					if err != nil {
						return nil, err
					}
					return []string{out.Result}, nil
				})
				if err != nil {
					return nil, err
				}
				return &compose.ToolOutput{Result: chunks[0]}, nil
			}
		},
		Streamable: func(next compose.StreamableToolEndpoint) compose.StreamableToolEndpoint {
			return func(ctx context.Context, in *compose.ToolInput) (*compose.StreamToolOutput, error) {
				chunks, err := texts.run(ctx, in, func() ([]string, error) {
					out, err := next(ctx, in)
					if err != nil {
						return nil, err
					}
					return drain(out.Result)
				})
				if err != nil {
					return nil, err
				}
				return &compose.StreamToolOutput{Result: schema.StreamReaderFromArray(chunks)}, nil
			}
		},
		EnhancedInvokable: func(next compose.EnhancedInvokableToolEndpoint) compose.EnhancedInvokableToolEndpoint {
			return func(ctx context.Context, in *compose.ToolInput) (*compose.EnhancedInvokableToolOutput, error) {
				chunks, err := results.run(ctx, in, func() ([]*schema.ToolResult, error) {
					out, err := next(ctx, in)
					if err != nil {
						return nil, err
					}
					return []*schema.ToolResult{out.Result}, nil
				})
				if err != nil {
					return nil, err
				}
				return &compose.EnhancedInvokableToolOutput{Result: chunks[0]}, nil
			}
		},
		EnhancedStreamable: func(next compose.EnhancedStreamableToolEndpoint) compose.EnhancedStreamableToolEndpoint {
			return func(ctx context.Context, in *compose.ToolInput) (*compose.EnhancedStreamableToolOutput, error) {
				chunks, err := results.run(ctx, in, func() ([]*schema.ToolResult, error) {
					out, err := next(ctx, in)
					if err != nil {
						return nil, err
					}
					return drain(out.Result)
				})
				if err != nil {
					return nil, err
				}
				return &compose.EnhancedStreamableToolOutput{Result: schema.StreamReaderFromArray(chunks)}, nil
			}
		},
	}
}

// A runner guards the tools whose output comes in one type of chunk.
type runner[Chunk any] struct {
	guard    *guard.Guard
	resource string
	toolOf   map[string]string
	forLog   func([]Chunk) ([]byte, error)
	fromText func(string) Chunk
}

// run gives a blocked call's reason as its result. An error would end the agent's
// turn, and the model would never read it.
func (r runner[Chunk]) run(ctx context.Context, in *compose.ToolInput, tool func() ([]Chunk, error)) (chunks []Chunk, err error) {
	caller := guard.CallerOf(ctx)
	call := guard.Call{Resource: r.resource, Action: cmp.Or(r.toolOf[in.Name], in.Name), Arguments: []byte(in.Arguments), Session: caller.Session, Principal: caller.Principal}
	_, err = r.guard.Run(ctx, call, func(context.Context) (_ []byte, err error) {
		if chunks, err = tool(); err != nil {
			return nil, err
		}
		return r.forLog(chunks)
	})
	if blocked, ok := errors.AsType[*guard.BlockedError](err); ok {
		return []Chunk{r.fromText(blocked.Error())}, nil
	}
	return chunks, err
}

// drain reads a whole stream, so that the log and the contract's flows know all of
// an output before the model sees any of it.
func drain[Chunk any](stream *schema.StreamReader[Chunk]) (chunks []Chunk, _ error) {
	defer stream.Close()
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return chunks, nil
		}
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
}

func joinTexts(chunks []string) ([]byte, error) { return []byte(strings.Join(chunks, "")), nil }

// encodeResults joins the chunks as eino does, so that an address split between two is seen whole.
func encodeResults(chunks []*schema.ToolResult) ([]byte, error) {
	whole, err := schema.ConcatToolResults(chunks)
	if err != nil {
		return nil, err
	}
	return json.Marshal(whole, jsontext.AllowInvalidUTF8(true))
}

func textResult(text string) *schema.ToolResult {
	return &schema.ToolResult{Parts: []schema.ToolOutputPart{{Type: schema.ToolPartTypeText, Text: text}}}
}
