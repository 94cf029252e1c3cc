package usage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheTokenGoesToNoOtherServer(t *testing.T) {
	signIn := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
	}))
	defer signIn.Close()
	proxy := httptest.NewServer(http.RedirectHandler(signIn.URL, http.StatusFound))
	defer proxy.Close()
	prometheus, err := NewPrometheus(proxy.URL, "secret")
	require.NoError(t, err)
	_, err = Open(t.Context(), prometheus, minutes(0, 10), "", minute(10))
	assert.ErrorContains(t, err, "it redirects to "+signIn.URL)
}

func TestATokenBesideAPasswordIsRefused(t *testing.T) {
	_, err := NewPrometheus("http://me:secret@prometheus.example", "token")
	assert.ErrorContains(t, err, "give only one")
}

func TestAPartialAnswerIsAnErrorThatShowsNoPassword(t *testing.T) {
	var authorization string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization = r.Header.Get("Authorization")
		fmt.Fprint(w, `{"status":"success","warnings":["a store is down"],"data":{"resultType":"matrix","result":[]}}`)
	}))
	defer server.Close()
	for _, c := range []struct{ user, token, want string }{{"me:secret@", "", "Basic bWU6c2VjcmV0"}, {"", "secret\n", "Bearer secret"}} {
		prometheus, err := NewPrometheus(strings.Replace(server.URL, "//", "//"+c.user, 1), c.token)
		require.NoError(t, err)
		_, err = Open(t.Context(), prometheus, minutes(0, 10), "", minute(10))
		require.ErrorContains(t, err, "may be partial: a store is down")
		assert.NotContains(t, err.Error(), "secret")
		assert.Equal(t, c.want, authorization)
	}
}
