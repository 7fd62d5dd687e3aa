package daemon

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/ambit/ambit/authority/control"
)

// metrics writes Prometheus's text format itself. Linking the client library
// would add over a millisecond to every start of the binary, the hook's too.
// No label comes from a caller, so the series are few and name no tenant.
type metrics struct {
	mu        sync.Mutex
	requests  map[outcome]int64
	decisions map[string]int64
	durations map[string]*histogram // by route
}

type outcome struct {
	route  string
	status int
}

type histogram struct {
	counts [buckets]int64 // cumulative
	sum    float64
}

const buckets = 13

func upperBounds() [buckets]float64 {
	return [...]float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, math.Inf(1)}
}

func newMetrics() *metrics {
	return &metrics{
		requests: map[outcome]int64{}, durations: map[string]*histogram{},
		decisions: map[string]int64{"allow": 0, "ask": 0, "simulate": 0, "deny": 0},
	}
}

func (m *metrics) observe(o control.Observation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[outcome{o.Route, o.Status}]++
	if o.Decision != "" {
		m.decisions[o.Decision]++
	}
	h := m.durations[o.Route]
	if h == nil {
		h = &histogram{}
		m.durations[o.Route] = h
	}
	seconds := o.Duration.Seconds()
	h.sum += seconds
	for i, bound := range upperBounds() {
		if seconds <= bound {
			h.counts[i]++
		}
	}
}

// beside serves GET /metrics, and leaves the rest to next.
func (m *metrics) beside(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Path != "/metrics" {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(m.text())
	})
}

func (m *metrics) text() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	var out bytes.Buffer
	family := func(name, kind, help string) string {
		fmt.Fprintf(&out, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		return name
	}
	name := family("ambit_decisions_total", "counter", "Checks answered, by decision.")
	for _, decision := range slices.Sorted(maps.Keys(m.decisions)) {
		fmt.Fprintf(&out, "%s{decision=%q} %d\n", name, decision, m.decisions[decision])
	}
	name = family("ambit_http_requests_total", "counter", "Requests answered, by route and status.")
	for o, count := range m.requests {
		fmt.Fprintf(&out, "%s{route=%q,status=\"%d\"} %d\n", name, o.route, o.status, count)
	}
	name = family("ambit_http_request_duration_seconds", "histogram", "Time taken to answer, by route.")
	for route, h := range m.durations {
		for i, bound := range upperBounds() {
			fmt.Fprintf(&out, "%s_bucket{route=%q,le=\"%g\"} %d\n", name, route, bound, h.counts[i])
		}
		fmt.Fprintf(&out, "%[1]s_sum{route=%[2]q} %[3]g\n%[1]s_count{route=%[2]q} %[4]d\n", name, route, h.sum, h.counts[buckets-1])
	}
	return out.Bytes()
}
