package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/cli/internal/access"
)

const (
	// keptFor is how long a namespace's page outlives its last use. One that was dropped is only sent whole again.
	keptFor = time.Minute
	// mostOffered is how many namespaces a viewer is given to choose from.
	mostOffered = 50
)

// A Reviewer tells who bears a token, and whose pods they may list. access.Reviewer asks Kubernetes.
type Reviewer interface {
	Identify(token string) (*access.User, error)
	MayListPods(user *access.User, namespace string) (bool, error)
	Namespaces(user *access.User, most int) ([]string, error)
}

// A BasePath is the path under which the page is served, without its last slash.
type BasePath string

var basePath = regexp.MustCompile(`^/([\w~-][\w.~-]*/?)*$`)

// ParseBasePath takes a path with or without its last slash.
func ParseBasePath(text string) (BasePath, error) {
	if !basePath.MatchString(text) {
		return "", fmt.Errorf("the base path %q must look like / or /gpus", text)
	}
	return BasePath(strings.TrimSuffix(text, "/")), nil
}

// Share serves the page to all whom the reviewer knows, until ctx ends. The source must read the whole cluster.
// Whoever may list all pods sees everything, and anyone else one namespace in which they may.
func Share(ctx context.Context, listener net.Listener, source Source, reviewer Reviewer, base BasePath) error {
	g := &gate{reviewer: reviewer, whole: wholeScope(source), pages: cache.NewExpiring()}
	routes := http.NewServeMux()
	for _, prefix := range []string{"/", "/namespaces/{namespace}/"} {
		routes.Handle("GET "+string(base)+prefix+"{file...}", g)
	}
	return serve(ctx, listener, routes)
}

// A gate gives each caller the page of the scope that it has a right to, and an unknown one nothing.
type gate struct {
	reviewer Reviewer
	whole    scope

	mu sync.Mutex
	// pages has an http.Handler for each tenant.
	pages *cache.Expiring
}

// A refusal is the answer to a caller who is not let in.
type refusal struct {
	status int
	text   string
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file := r.PathValue("file")
	v, refused := g.admit(r)
	switch {
	case refused != nil:
		// This makes a browser ask for the token. Behind a sign-in proxy, that would be of no help.
		if refused.status == http.StatusUnauthorized && proxiedToken(r) == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="Kerf: give a Kubernetes token as the password"`)
		}
		http.Error(w, refused.text, refused.status)
	case file == "viewer.json":
		g.serveViewer(w, v)
	default:
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/"+file, ""
		g.page(v.Namespace).ServeHTTP(w, r)
	}
}

// A viewer is a caller who has been let in.
type viewer struct {
	user *access.User
	Name string `json:"name"`
	// Namespace is the one that is shown, or empty for all.
	Namespace string `json:"namespace"`
	// Choices are those that it could be shown, where empty again means all.
	Choices []string `json:"choices"`
}

func (g *gate) admit(r *http.Request) (viewer, *refusal) {
	_, password, _ := r.BasicAuth()
	token := strings.TrimSpace(cmp.Or(proxiedToken(r), password))
	if token == "" {
		return viewer{}, &refusal{http.StatusUnauthorized, "Sign in with a Kubernetes token: give it as the password, with any user name, or as a bearer token."}
	}
	user, err := g.reviewer.Identify(token)
	if err != nil {
		return viewer{}, unreviewed(err)
	}
	if user == nil {
		return viewer{}, &refusal{http.StatusUnauthorized, "Kubernetes does not accept this token. It may have expired: sign in again."}
	}
	namespace, refused := g.namespaceFor(user, r.PathValue("namespace"))
	return viewer{user: user, Name: user.Username, Namespace: namespace}, refused
}

// proxiedToken reads the headers in which sign-in proxies pass a token. None is believed without a review.
func proxiedToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return r.Header.Get("X-Forwarded-Access-Token")
}

// namespaceFor returns the chosen namespace. With no choice it returns all if it can, and else the user's first.
func (g *gate) namespaceFor(user *access.User, chosen string) (string, *refusal) {
	if chosen != "" && len(validation.IsDNS1123Label(chosen)) > 0 {
		return "", &refusal{http.StatusNotFound, "That is not the name of a namespace."}
	}
	switch may, err := g.reviewer.MayListPods(user, chosen); {
	case err != nil:
		return "", unreviewed(err)
	case may:
		return chosen, nil
	case chosen != "":
		return "", &refusal{http.StatusForbidden, user.Username + " may not list pods in that namespace."}
	}
	switch own, err := g.reviewer.Namespaces(user, 1); {
	case err != nil:
		return "", unreviewed(err)
	case len(own) > 0:
		return own[0], nil
	}
	return "", &refusal{http.StatusForbidden, "No RoleBinding lets " + user.Username +
		" list pods in a namespace. If you have that right in another way, add namespaces/NAME/ to this address."}
}

// unreviewed logs the cause, which is not for a caller who may be a stranger.
func unreviewed(err error) *refusal {
	log.Print(err)
	return &refusal{http.StatusServiceUnavailable, "The cluster is not answering, so nobody can be let in."}
}

func (g *gate) serveViewer(w http.ResponseWriter, v viewer) {
	all, err := g.reviewer.MayListPods(v.user, "")
	if v.Choices = []string{""}; err == nil && !all {
		v.Choices, err = g.reviewer.Namespaces(v.user, mostOffered)
	}
	if err != nil {
		refused := unreviewed(err)
		http.Error(w, refused.text, refused.status)
		return
	}
	writeJSON(w, v)
}

func (g *gate) page(tenant string) http.Handler {
	g.mu.Lock()
	defer g.mu.Unlock()
	page, ok := g.pages.Get(tenant)
	if !ok {
		page = pageOf(scope{g.whole.source, g.whole.whole, tenant})
	}
	g.pages.Set(tenant, page, keptFor)
	return page.(http.Handler)
}
