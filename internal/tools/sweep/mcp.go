//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

const (
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"sweep","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	// toolRan starts each result, and resultFile holds the rest of that of the tool "read".
	toolRan    = "the tool ran"
	resultFile = "result.txt"
)

// serveMCP is a server that costs next to nothing, since its usage counts as the
// proxy's. It looks only at the start of each message.
func serveMCP(in io.Reader, out io.Writer) error {
	lines := bufio.NewReaderSize(in, 64<<10)
	for {
		line, err := lines.ReadSlice('\n')
		start := string(line[:min(len(line), 200)])
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if err != nil {
			return nil // the proxy has hung up
		}
		if _, rest, isRequest := strings.Cut(start, `"id":`); isRequest {
			id, _, _ := strings.Cut(rest, ",")
			if err := answer(out, id, start); err != nil {
				return err
			}
		}
	}
}

func answer(out io.Writer, id, request string) error {
	reply := `{"jsonrpc":"2.0","id":` + id + `,"result":`
	switch {
	case strings.Contains(request, `"initialize"`):
		reply += `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"sweep","version":"1"}}`
	case strings.Contains(request, `"tools/list"`):
		reply += `{"tools":[]}`
	case strings.Contains(request, `"name":"read"`):
		result, err := os.Open(resultFile)
		if err != nil {
			return err
		}
		defer result.Close()
		_, err = io.Copy(out, io.MultiReader(strings.NewReader(reply+`{"content":[{"type":"text","text":"`+toolRan), result, strings.NewReader("\"}]}}\n")))
		return err
	default:
		reply += `{"content":[{"type":"text","text":"` + toolRan + `"}]}`
	}
	_, err := io.WriteString(out, reply+"}\n")
	return err
}

// toolCalls is n calls of a tool of the resource "shop".
func toolCalls(n int, tool, arguments string) (calls []string) {
	for id := range n {
		calls = append(calls, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id+1, tool, arguments))
	}
	return calls
}

func (l *lab) proxyArguments(contract string, flags ...string) []string {
	return append(append([]string{"mcp", "--contract", contract, "--name", "shop"}, flags...), "--", l.self, serverRole)
}

// overStdio measures a proxy from its start, through calls that must all run, to its end.
func (l *lab) overStdio(contract string, calls []string) func() usage {
	return func() usage {
		cmd := l.command(l.proxyArguments(contract)...)
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if !l.ok(errors.Join(inErr, outErr, cmd.Start())) {
			return usage{}
		}
		replies := bufio.NewReader(out)
		exchange := func(message, want string) {
			if _, err := fmt.Fprintln(in, message); l.ok(err) && want != "" {
				reply, err := replies.ReadString('\n')
				l.ok(err)
				l.expect(reply, want)
			}
		}
		converse(exchange, calls)
		l.ok(in.Close())
		return l.wait(cmd)
	}
}

// overHTTP is overStdio for a proxy that listens.
func (l *lab) overHTTP(contract string, calls []string) func() usage {
	return func() usage {
		return l.serving(func(url string) {
			header := http.Header{"Accept": {"application/json, text/event-stream"}}
			converse(func(message, want string) {
				reply, replyHeader := l.post(url+"/mcp", header, message)
				if session := replyHeader.Get("Mcp-Session-Id"); session != "" {
					header.Set("Mcp-Session-Id", session)
				}
				l.expect(reply, want)
			}, calls)
		}, l.proxyArguments(contract, "--listen", "127.0.0.1:0")...)
	}
}

func converse(exchange func(message, want string), calls []string) {
	exchange(initialize, "serverInfo")
	exchange(initialized, "")
	for _, call := range calls {
		exchange(call, toolRan)
	}
}
