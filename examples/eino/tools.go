package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/schema"
)

type order struct {
	Customer string `json:"customer"`
	Amount   int    `json:"amount,omitempty"`
}

// shop has one tool of each of eino's four kinds. They know nothing of the guard.
type shop struct{ calls atomic.Int64 }

func (s *shop) tools() []tool.BaseTool {
	return []tool.BaseTool{
		utils.NewTool(&schema.ToolInfo{Name: "refund"}, s.refund),
		utils.NewStreamTool(&schema.ToolInfo{Name: "history"}, s.history),
		utils.NewEnhancedTool(&schema.ToolInfo{Name: "receipt"}, s.receipt),
		utils.NewEnhancedStreamTool(&schema.ToolInfo{Name: "contact"}, s.contact),
	}
}

func (s *shop) refund(_ context.Context, o order) (string, error) {
	s.calls.Add(1)
	return fmt.Sprintf("refunded %d to %s", o.Amount, o.Customer), nil
}

func (s *shop) history(_ context.Context, o order) (*schema.StreamReader[string], error) {
	s.calls.Add(1)
	return schema.StreamReaderFromArray([]string{o.Customer + " bought a lamp", " and a desk"}), nil
}

func (s *shop) receipt(_ context.Context, o order) (*schema.ToolResult, error) {
	s.calls.Add(1)
	return textResult("receipt for " + o.Customer), nil
}

func (s *shop) contact(_ context.Context, o order) (*schema.StreamReader[*schema.ToolResult], error) {
	s.calls.Add(1)
	return schema.StreamReaderFromArray([]*schema.ToolResult{textResult("write to " + o.Customer + "@"), textResult("mail.example")}), nil
}
