package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
)

func TestOptionsForgiveStraySpaces(t *testing.T) {
	options, err := api.ParseOptions(map[string]string{
		api.AnnotationPolicy: " idle-first ", api.AnnotationCardModels: "A100, Tesla T4,,", api.AnnotationAvoidCardModels: "H100",
		api.AnnotationCardUUIDs: "GPU-a", api.AnnotationAvoidCardUUIDs: " GPU-b\n", api.AnnotationMinMember: "4 ", api.AnnotationStrictCores: "true",
	})
	require.NoError(t, err)
	assert.Equal(t, api.Options{
		Policy: "idle-first", Models: []string{"A100", "Tesla T4"}, AvoidModels: []string{"H100"},
		UUIDs: []string{"GPU-a"}, AvoidUUIDs: []string{"GPU-b"}, MinMember: 4, StrictCores: true,
	}, options)
}

func TestBadOptionsNameTheKeyAndTheFix(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{api.AnnotationTopologyRequired, "rack=a", "write the key of a node label"},
		{api.AnnotationPolicy, "BestFit", `did you mean "best-fit"`},
		{api.AnnotationMinMember, "0", "from 1 to 10000"},
		{api.AnnotationMinMember, "", "from 1 to 10000"},
		{api.AnnotationMinMember, "10001", "from 1 to 10000"},
		{api.AnnotationAvoidCardUUIDs, strings.Repeat("GPU-a,", 1025), "the limit is 1024"},
		{api.AnnotationCardModels, strings.Repeat("T4,", 1025), "the limit is 1024"},
		{api.AnnotationMovable, "yes", `"true" or "false"`},
		{api.AnnotationStrictCores, "yes", `"true" or "false"`},
	} {
		_, err := api.ParseOptions(map[string]string{c.key: c.value})
		assert.ErrorContains(t, err, c.key)
		assert.ErrorContains(t, err, c.want)
	}
}

func FuzzParseOptions(f *testing.F) {
	f.Add("best-fit", "A100, H100", "4")
	f.Add(" ", ",,", "-1")
	f.Fuzz(func(t *testing.T, policy, models, members string) {
		options, err := api.ParseOptions(map[string]string{api.AnnotationPolicy: policy, api.AnnotationCardModels: models, api.AnnotationMinMember: members})
		if err != nil {
			require.ErrorContains(t, err, api.Prefix)
			return
		}
		require.Contains(t, append(api.Policies(), ""), options.Policy)
		require.True(t, options.MinMember >= 1 && options.MinMember <= api.MaxGroupMembers)
		for _, model := range options.Models {
			require.NotEmpty(t, model)
			require.Equal(t, strings.TrimSpace(model), model)
		}
	})
}
