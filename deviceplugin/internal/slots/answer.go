package slots

import (
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/limiter"
)

const (
	// envContainer stamps an answer with whom it is for, and envShares tells the user what it holds. Neither sets a limit.
	envContainer = "KERF_CONTAINER"
	envShares    = "KERF_SHARES"
)

func stamp(pod types.UID, container string) string { return string(pod) + "/" + container }

func stampOn(answer *pluginapi.ContainerAllocateResponse) string {
	return answer.GetEnvs()[envContainer]
}

// prepare writes the limiter's files, or restores them, and returns their mounts.
// A container keeps the library that it was admitted under, unless that is lost.
func (s *Service) prepare(record served.Record) ([]limiter.Mount, error) {
	if record.Limiter == "" {
		return nil, nil
	}
	library := record.Limiter
	if _, err := os.Stat(library); err != nil && s.Library != "" {
		library = s.Library
	}
	return s.Store.Prepare(library,
		limiter.Container{PodUID: record.PodUID, Name: record.Container},
		limiter.Limits{Shares: record.Shares, StrictCores: record.StrictCores})
}

// serveCards records and returns the answer that brings a container its cards and its limiter.
func (s *Service) serveCards(pod *corev1.Pod, record served.Record, offer *offer.Offer) (answer *pluginapi.ContainerAllocateResponse, err error) {
	var uuids []string
	for _, share := range record.Shares {
		uuids = append(uuids, share.UUID)
	}
	answer, record.Doubt = offer.HandOver.Answer(pod, uuids)
	mounts, err := s.prepare(record)
	if err != nil {
		return nil, err
	}
	for _, mount := range mounts {
		answer.Mounts = append(answer.Mounts, &pluginapi.Mount{HostPath: mount.HostPath, ContainerPath: mount.ContainerPath, ReadOnly: mount.ReadOnly})
	}
	return answer, s.Records.Put(record)
}

func describe(shares []api.Share) string {
	parts := make([]string, len(shares))
	for i, share := range shares {
		parts[i] = fmt.Sprintf("%s:%d:%d", share.UUID, share.MemoryMiB, share.Cores)
	}
	return strings.Join(parts, ",")
}
