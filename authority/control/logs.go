package control

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

// Log is one of a tenant's logs. There is one for each signing key among the replicas.
type Log struct {
	Signer  did.DID `json:"signer"` // to be trusted only if the operator names it too
	Entries int64   `json:"entries"`
}

func (c *call) logs() ([]Log, error) {
	records, err := c.store.List(c.ctx, c.now, store.Query{Space: logHeads.key(c.Tenant, "").Space})
	if err != nil {
		return nil, err
	}
	logs := make([]Log, len(records))
	for i, record := range records {
		head, err := decodeRecord[audit.Head](record)
		if err != nil {
			return nil, err
		}
		logs[i] = Log{did.DID(record.Key.Name), head.value.Size}
	}
	return logs, nil
}

func (c *call) listLogs() (reply, error) {
	logs, err := c.logs()
	return respondPage(Page[Log]{Items: logs}, err)
}

// chosenLog is the log of the parameter "signer". That may be left out only if
// there is no choice, or an export would pass for more than it is.
func (c *call) chosenLog() (Log, error) {
	logs, err := c.logs()
	signer := did.DID(c.request.URL.Query().Get("signer"))
	switch {
	case err != nil:
		return Log{}, err
	case signer == "" && len(logs) == 0:
		return Log{Signer: c.signer.DID()}, nil
	case signer == "" && len(logs) > 1:
		return Log{}, badRequest("log_signer_required").because(fmt.Errorf("replicas with different keys have written %d logs; see /v1/logs", len(logs)))
	}
	for _, log := range logs {
		if signer == "" || signer == log.Signer {
			return log, nil
		}
	}
	return Log{}, notFound("log_not_found")
}

func (c *call) exportLog() (reply, error) {
	log, err := c.chosenLog()
	return reply{status: http.StatusOK, contentType: "application/jsonl", stream: func(w io.Writer) error { return c.copyLog(w, log) }}, err
}

// copyLog writes a log up to the head that was read.
func (c *call) copyLog(w io.Writer, log Log) error {
	const segmentsAtOnce = 64
	query := store.Query{Space: logSegments.key(c.Tenant, "").Space, After: segmentName(string(log.Signer), 0), Limit: segmentsAtOnce}
	for last := segmentName(string(log.Signer), log.Entries); query.After != last; {
		ctx, cancel := context.WithTimeout(c.request.Context(), requestTimeout)
		segments, err := c.store.List(ctx, c.now, query)
		cancel()
		if err != nil {
			return err
		}
		if len(segments) == 0 || segments[0].Key.Name > last {
			return fmt.Errorf("the log of %q ends before its head", c.Tenant)
		}
		for i := 0; i < len(segments) && segments[i].Key.Name <= last; i++ {
			if _, err := w.Write(segments[i].Value); err != nil {
				return err
			}
			query.After = segments[i].Key.Name
		}
	}
	return nil
}

// signCheckpoint verifies the whole log first, and holds it against the last
// checkpoint, so the server never vouches for what was changed in the database.
func (c *call) signCheckpoint() (reply, error) {
	log, err := c.chosenLog()
	if err != nil {
		return reply{}, err
	}
	if log.Signer != c.signer.DID() {
		return reply{}, badRequest("log_signer_elsewhere")
	}
	ctx, key := c.request.Context(), checkpoints.key(c.Tenant, string(log.Signer))
	last, err := c.store.Get(ctx, c.now, key)
	if err != nil {
		return reply{}, err
	}
	// The head is read again, or a checkpoint signed meanwhile would lie beyond it.
	if log, err = c.chosenLog(); err != nil {
		return reply{}, err
	}
	var earlier [][]byte
	for _, record := range last {
		earlier = append(earlier, record.Value)
	}
	lines, writer := io.Pipe()
	defer lines.Close()
	go func() { writer.CloseWithError(c.copyLog(writer, log)) }()
	checkpoint, err := audit.SignCheckpoint(ctx, lines, c.signer, strings.ReplaceAll(url.QueryEscape(c.Tenant), "+", "%20"), earlier...)
	if err != nil {
		return reply{}, err
	}
	err = c.store.Commit(ctx, c.now, store.Put{Key: key, Value: checkpoint.Note})
	return reply{status: http.StatusOK, contentType: "text/plain; charset=utf-8", body: checkpoint.Note}, err
}
