package gdrive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// api makes requests as the service account.
type api struct {
	link          *remote.Link
	client        *http.Client
	tokens        oauth2.TokenSource
	account       string
	drive, sheets string
}

func newAPI(link *remote.Link, s settings.Store) (*api, error) {
	key := struct {
		Email string `json:"client_email"`
		Key   string `json:"private_key"`
		ID    string `json:"private_key_id"`
	}{s.ClientEmail, strings.ReplaceAll(s.PrivateKey, `\n`, "\n"), s.PrivateKeyID} // as pasted from the JSON
	if file := cmp.Or(s.KeyFile, os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")); key.Key == "" && file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("keyFile: %w", err)
		}
		_ = json.Unmarshal(text, &key) // its error could quote the key, which is checked next
	}
	if key.Email == "" || !strings.Contains(key.Key, "PRIVATE KEY") {
		return nil, errors.New("set keyFile to a service account's JSON key, or set clientEmail and privateKey")
	}
	const scopes = "https://www.googleapis.com/auth/"
	config := jwt.Config{
		Email: key.Email, PrivateKey: []byte(key.Key), PrivateKeyID: key.ID,
		Scopes:   []string{scopes + "drive.readonly", scopes + "spreadsheets.readonly"},
		TokenURL: cmp.Or(s.Endpoint, "https://oauth2.googleapis.com") + "/token",
	}
	client := link.HTTP()
	return &api{
		link: link, client: client, account: key.Email,
		tokens: config.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, client)),
		drive:  cmp.Or(s.Endpoint, "https://www.googleapis.com") + "/drive/v3",
		sheets: cmp.Or(s.Endpoint, "https://sheets.googleapis.com") + "/v4",
	}, nil
}

func (a *api) get(ctx context.Context, address string, query url.Values, byteRange string) (*http.Response, error) {
	token, err := a.tokens.Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, remote.Status(refusal.Response.StatusCode, "Google refused the key of "+a.account)
	} else if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	if token.SetAuthHeader(request); byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := a.client.Do(request)
	if err != nil || response.StatusCode < 300 {
		return response, err
	}
	defer response.Body.Close()
	var body struct {
		Error struct {
			Message string
			Errors  []struct{ Reason string }
		}
	}
	_ = json.NewDecoder(response.Body).Decode(&body) // the status says enough
	for _, cause := range body.Error.Errors {
		if strings.HasSuffix(cause.Reason, "ateLimitExceeded") {
			return nil, remote.Mark(remote.ErrThrottled, "%s", body.Error.Message)
		}
	}
	if response.StatusCode == http.StatusNotFound {
		return nil, remote.Mark(fs.ErrNotExist, "not found, or not shared with %s", a.account)
	}
	return nil, remote.Status(response.StatusCode, body.Error.Message)
}

func (a *api) getJSON(ctx context.Context, address string, query url.Values, into any) error {
	query.Set("prettyPrint", "false")
	response, err := a.get(ctx, address, query, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(into)
}
