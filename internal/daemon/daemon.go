// Package daemon runs a control plane as a process: its store, keys, listeners,
// metrics and shutdown.
package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/authority/control/oidc"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/postgres"
)

const (
	shutdownGrace = 20 * time.Second
	sweepInterval = 30 * time.Second
)

// Run serves until ctx ends, and then finishes the requests that are under way.
func Run(ctx context.Context, h *home.Home, settings Settings, logger *slog.Logger) error {
	if err := h.Create(); err != nil {
		return err
	}
	secure, err := loadTLS(settings)
	if err != nil {
		return err
	}
	state, err := openStore(ctx, h, settings.Database)
	if err != nil {
		return err
	}
	defer state.Close()
	counts := newMetrics()
	config := control.Config{Store: state, Logger: logger, Observe: func(o control.Observation) {
		counts.observe(o)
		logRequest(logger, o)
	}}
	if config.Signer, err = h.Signer(ctx, home.Guard); err != nil {
		return err
	}
	if config.Authenticator, err = newAuthenticator(ctx, h, settings); err != nil {
		return err
	}
	api, err := control.New(ctx, config)
	if err != nil {
		return err
	}

	tasks, ctx := errgroup.WithContext(ctx)
	handler := counts.beside(api)
	if settings.MetricsListen != "" {
		handler = api
		tasks.Go(func() error {
			return serve(ctx, settings.MetricsListen, counts.beside(http.NotFoundHandler()), secure, logger, "serving metrics")
		})
	}
	tasks.Go(func() error {
		return serve(ctx, settings.Listen, handler, secure, logger, "listening", describe(h, settings, config)...)
	})
	tasks.Go(func() error { return sweep(ctx, state) })
	return tasks.Wait()
}

func describe(h *home.Home, settings Settings, config control.Config) []any {
	state, tokens := h.State(), "ambit serve token"
	if settings.Database != "" {
		state = "PostgreSQL"
	}
	if settings.usesOIDC() {
		tokens = settings.OIDC.Issuer
	}
	return []any{"store", state, "tokens", tokens, "signer", string(config.Signer.DID())}
}

type closingStore interface {
	store.DataStore
	io.Closer
}

func openStore(ctx context.Context, h *home.Home, database string) (closingStore, error) {
	if database != "" {
		return postgres.Open(ctx, database)
	}
	return store.Open(ctx, h.State())
}

func newAuthenticator(ctx context.Context, h *home.Home, settings Settings) (control.Authenticator, error) {
	if settings.usesOIDC() {
		return oidc.New(ctx, settings.OIDC)
	}
	issuer, err := h.Signer(ctx, tokenIssuer)
	return &localTokens{issuer: issuer}, err
}

func loadTLS(settings Settings) (*tls.Config, error) {
	if settings.Certificate == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(settings.Certificate, settings.Key)
	if err != nil {
		return nil, fmt.Errorf("load %s and %s: %w", settings.Certificate, settings.Key, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

func serve(ctx context.Context, address string, handler http.Handler, secure *tls.Config, logger *slog.Logger, message string, facts ...any) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	scheme, local := "http://", listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	if secure != nil {
		scheme, listener = "https://", tls.NewListener(listener, secure)
	}
	logger.Info(message, append([]any{"url", scheme + listener.Addr().String()}, facts...)...)
	if secure == nil && !local {
		logger.Warn("this address is not loopback and has no TLS: give --tls-cert and --tls-key, or put a proxy with TLS in front")
	}
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return errors.Join(fmt.Errorf("requests were cut off after %s", shutdownGrace), server.Close())
	}
	logger.Info("stopped", "url", scheme+listener.Addr().String())
	return nil
}

// sweep erases expired approvals while no request does. A failure is left for
// the next round, and for /readyz to report.
func sweep(ctx context.Context, state store.DataStore) error {
	for ticks := time.Tick(sweepInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticks:
			_ = state.Commit(ctx, now)
		}
	}
}

// logRequest leaves what succeeded, which the signed log holds, to the debug level.
func logRequest(logger *slog.Logger, o control.Observation) {
	level := slog.LevelDebug
	if o.Status >= http.StatusBadRequest {
		level = slog.LevelInfo
	}
	logger.LogAttrs(context.Background(), level, "request", slog.String("route", o.Route), slog.Int("status", o.Status),
		slog.String("outcome", o.Code+o.Decision), slog.String("tenant", o.Principal.Tenant), slog.String("subject", o.Principal.Subject),
		slog.Duration("took", o.Duration))
}
