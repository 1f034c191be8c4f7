package temporal

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"ccvfs/migrate"
	"ccvfs/testkit"
)

// behindTLS puts the server behind a proxy that wants TLS and an API key, as a hosted one does.
func behindTLS(t *testing.T, key string) (address, certificate string) {
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: testkit.Env(t, "CCVFS_TEST_TEMPORAL")})
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	relay.Transport = plain
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.Header.Del("Authorization")
		relay.ServeHTTP(w, r)
	}))
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String(), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}))
}

func TestAnOrderTravelsOverTLSWithAKeyAndShowsItsProgress(t *testing.T) {
	address, certificate := behindTLS(t, "right")
	config := Config{Address: address, Queue: rand.Text()}
	t.Setenv("TEMPORAL_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	for _, wrong := range [][2]string{{"right", ""}, {"wrong", certificate}} {
		t.Setenv("TEMPORAL_API_KEY", wrong[0])
		t.Setenv("TEMPORAL_TLS_SERVER_CA_CERT_DATA", wrong[1])
		if _, err := Dial(t.Context(), config); err == nil {
			t.Fatalf("connected with the key and the certificate %q", wrong)
		}
	}
	t.Setenv("TEMPORAL_API_KEY", "right")
	client, err := Dial(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	// The order ends only once its sender has seen how far it came.
	seen, see := context.WithCancel(t.Context())
	defer see()
	working, stop := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	defer worker.Wait()
	defer stop()
	worker.Go(func() {
		err := client.Work(working, func(_ context.Context, order migrate.Order, progress func(int64)) ([]string, error) {
			progress(7)
			<-seen.Done()
			return []string{order.Share}, nil
		}, nil)
		if err != nil {
			t.Error(err)
		}
	})
	warnings, err := client.Load(t.Context(), migrate.Order{Job: config.Queue, Share: "1"}, func(rows int64) {
		if rows == 7 {
			see()
		}
	})
	if err != nil || len(warnings) != 1 || warnings[0] != "1" {
		t.Errorf("the order gave %q, %v", warnings, err)
	}
}
