package wire

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	runtimemetrics "runtime/metrics"
	"sync/atomic"
)

type metrics struct {
	connections, accepted, failedLogins               atomic.Int64
	running, statements, failures, microseconds, rows atomic.Int64
}

// Monitor serves /healthz, and /metrics in Prometheus's text format.
func (s *Server) Monitor() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		m := &s.metrics
		heap := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
		runtimemetrics.Read(heap)
		descriptors, _ := os.ReadDir("/dev/fd")
		for _, metric := range []struct {
			name, kind, help string
			value            float64
		}{
			{"ccvfs_connections", "gauge", "Open connections.", float64(m.connections.Load())},
			{"ccvfs_connections_total", "counter", "Connections accepted.", float64(m.accepted.Load())},
			{"ccvfs_failed_logins_total", "counter", "Logins refused.", float64(m.failedLogins.Load())},
			{"ccvfs_statements_running", "gauge", "Statements running.", float64(m.running.Load())},
			{"ccvfs_statements_total", "counter", "Statements ended.", float64(m.statements.Load())},
			{"ccvfs_failed_statements_total", "counter", "Statements ended by an error.", float64(m.failures.Load())},
			{"ccvfs_statement_seconds_total", "counter", "Time spent in statements.", float64(m.microseconds.Load()) / 1e6},
			{"ccvfs_rows_sent_total", "counter", "Rows sent to clients.", float64(m.rows.Load())},
			{"go_gc_heap_live_bytes", "gauge", "Heap in use at the last collection.", float64(heap[0].Value.Uint64())},
			{"go_goroutines", "gauge", "Goroutines.", float64(runtime.NumGoroutine())},
			{"process_open_fds", "gauge", "Open file descriptors.", float64(len(descriptors))},
		} {
			fmt.Fprintf(w, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n%[1]s %[4]g\n", metric.name, metric.help, metric.kind, metric.value)
		}
	})
	return mux
}
