package mcpguard

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
)

// writeLimit drops a client that has stopped reading, before it holds up others.
const writeLimit = 30 * time.Second

// httpReply is the reply to one HTTP request: plain JSON, unless something
// comes ahead of the response and makes it a stream.
type httpReply struct {
	mu               sync.Mutex
	w                http.ResponseWriter
	streaming, ended bool
}

func (r *httpReply) begin(header http.Header, isStream bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended || r.streaming {
		return
	}
	maps.Copy(r.w.Header(), endToEnd(header))
	if isStream {
		r.stream(nil)
	}
}

func (r *httpReply) send(message []byte) { r.sendFrame(mcpwire.Event(message)) }

func (r *httpReply) sendFrame(frame []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.stream(frame)
	}
}

func (r *httpReply) stream(event []byte) {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", typeEvents)
		r.w.Header().Set("Cache-Control", "no-cache, no-transform")
	}
	control := http.NewResponseController(r.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeLimit))
	_, _ = r.w.Write(event) // a failure ends the request's context
	_ = control.Flush()
	_ = control.SetWriteDeadline(time.Time{})
}

// end finishes the reply with a job's outcome.
func (r *httpReply) end(x *exchange, response []byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	refusal, refusedByServer := errors.AsType[*httpError](err)
	switch {
	case r.streaming && err != nil && x.IsRequest():
		r.stream(mcpwire.Event(failure(x.ID, err)))
	case r.streaming && response != nil:
		r.stream(mcpwire.Event(response))
	case r.streaming:
	case refusedByServer:
		maps.Copy(r.w.Header(), endToEnd(refusal.header))
		r.w.Header()["Content-Type"] = refusal.header["Content-Type"]
		r.w.WriteHeader(refusal.status)
		_, _ = r.w.Write(refusal.body)
	case err != nil:
		writeJSON(r.w, statusOfError(x, err), mcpwire.Failure(x.ID, err))
	case response != nil:
		writeJSON(r.w, statusOfResponse(x, response), response)
	case x.IsRequest(): // cancelled, so it has no response
		r.stream(nil)
	default:
		r.w.WriteHeader(http.StatusAccepted)
	}
}

func writeJSON(w http.ResponseWriter, status int, message []byte) {
	w.Header().Set("Content-Type", typeJSON)
	w.Header().Set("Content-Length", strconv.Itoa(len(message)))
	w.WriteHeader(status)
	_, _ = w.Write(message)
}

// statusOfError is 200 for a request that was in order but failed: on any
// other status, clients drop the reason or the whole connection.
func statusOfError(x *exchange, err error) int {
	known, ok := errors.AsType[*mcpwire.Error](err)
	switch {
	case ok && (known.Code == mcpwire.CodeInvalidRequest || known.Code == mcpwire.CodeHeaderMismatch):
		return http.StatusBadRequest
	case !x.IsRequest():
		return http.StatusBadGateway
	case ok && x.isStateless():
		return statusOfCode(known.Code)
	}
	return http.StatusOK
}

func statusOfResponse(x *exchange, response []byte) int {
	const longestError = 64 << 10
	if x.isStateless() && len(response) < longestError {
		if m, err := mcpwire.ParseReply(response); err == nil {
			code, _ := strconv.Atoi(m.Error.Get("code").Raw())
			return statusOfCode(code)
		}
	}
	return http.StatusOK
}

// statusOfCode is what revision 2026-07-28 prescribes.
func statusOfCode(code int) int {
	switch code {
	case mcpwire.CodeNoMethod:
		return http.StatusNotFound
	case mcpwire.CodeInvalidParams, mcpwire.CodeNoVersion, mcpwire.CodeNoCapability:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// endToEnd is the headers that cross the proxy. It leaves out those that
// describe one connection or body, those for browsers, and those with which a
// client could make the server read something else than what was judged.
func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for _, listed := range header.Values("Connection") {
		for name := range strings.SplitSeq(listed, ",") {
			if name = http.CanonicalHeaderKey(strings.TrimSpace(name)); !strings.HasPrefix(name, "Mcp-") {
				delete(kept, name)
			}
		}
	}
	maps.DeleteFunc(kept, func(name string, _ []string) bool {
		switch name {
		case "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Accept-Encoding",
			"Origin", "Forwarded", "X-Real-Ip", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url", "Last-Event-Id":
			return true
		}
		return strings.Contains(name, "_") && !strings.HasPrefix(name, "Mcp-Param-") || // CGI reads Mcp_Name as Mcp-Name
			hasAnyPrefix(name, "Content-", "Proxy-", "Access-Control-", "Sec-", "X-Forwarded-", "X-Http-Method")
	})
	return kept
}

// withoutMirrors is a request's headers, for another message of the same client.
func withoutMirrors(header http.Header) http.Header {
	kept := header.Clone()
	maps.DeleteFunc(kept, func(name string, _ []string) bool { return hasAnyPrefix(name, "Mcp-Method", "Mcp-Name", "Mcp-Param-") })
	return kept
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
