package handshake

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"net/http"
	"time"

	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// Server answers initiators over HTTP. Envelopes are signed and not encrypted,
// so serve it over TLS if they are confidential.
type Server struct {
	Agent *Agent
	// Perform does a task and returns its output. Of an error, the initiator is
	// told what envelope.ErrorFor gives.
	Perform func(ctx context.Context, session *Session, task envelope.Task) (jsontext.Value, error)
	Now     func() time.Time // nil for time.Now
	Failed  func(error)      // if not nil, is given each error in full
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		writeFault(w, http.StatusMethodNotAllowed, envelope.ErrMalformed.Errorf("envelopes are sent with POST"))
		return
	}
	switch answer, err := s.answer(r); {
	case err != nil:
		s.report(err)
		writeFault(w, statusOf(envelope.ErrorFor(err).Code), err)
	case answer == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		_, _ = w.Write(answer.Bytes()) // the initiator notices a loss, and the server can do nothing about it
	}
}

func (s *Server) answer(r *http.Request) (*envelope.Envelope, error) {
	data, err := textfile.ReadAll(r.Body)
	if errors.Is(err, strictjson.ErrTooLarge) {
		return nil, envelope.ErrTooLarge.Errorf("%w", err)
	} else if err != nil {
		return nil, envelope.ErrMalformed.Errorf("the request is cut short")
	}
	delivery, err := s.Agent.Receive(r.Context(), data, timeFrom(s.Now))
	if err != nil || delivery.Task == nil {
		return delivery.Answer, err
	}
	return s.perform(r.Context(), delivery)
}

func (s *Server) perform(ctx context.Context, delivery Delivery) (*envelope.Envelope, error) {
	result := envelope.Result{TaskID: delivery.Envelope.Hash().String(), Status: envelope.Complete}
	err := errors.New("the server has no Perform function")
	if s.Perform != nil {
		result.Output, err = s.Perform(ctx, delivery.Session, *delivery.Task)
	}
	ctx = context.WithoutCancel(ctx) // the outcome is logged even if the initiator has gone
	if err == nil {
		var answer *envelope.Envelope
		if answer, err = delivery.Session.Report(ctx, result, timeFrom(s.Now)); err == nil {
			return answer, nil
		}
	}
	s.report(err)
	return delivery.Session.Fail(ctx, result.TaskID, err, timeFrom(s.Now))
}

func (s *Server) report(err error) {
	if s.Failed != nil {
		s.Failed(err)
	}
}

func writeFault(w http.ResponseWriter, status int, err error) {
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, envelope.ErrorFor(err), jsontext.AllowInvalidUTF8(true)) // fails only if the sender has gone
}

func statusOf(code envelope.Code) int {
	switch code {
	case envelope.ErrInternal:
		return http.StatusInternalServerError
	case envelope.ErrBusy:
		return http.StatusTooManyRequests
	case envelope.ErrTooLarge:
		return http.StatusRequestEntityTooLarge
	case envelope.ErrReplay, envelope.ErrGap, envelope.ErrFork:
		return http.StatusConflict
	}
	return http.StatusBadRequest
}

func timeFrom(clock func() time.Time) time.Time {
	if clock == nil {
		return time.Now()
	}
	return clock()
}
