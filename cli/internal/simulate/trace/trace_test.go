package trace

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	podHeader = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n"
	plainPods = podHeader + "a,12000,16384,1,460,T4|A10|T4\nb,500,1024,0,0,\n"
)

func savedForms() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plainPods, ",", "\t"))
	return map[string]string{
		"plain":                  plainPods,
		"byte-order mark, CRLF":  "\ufeff" + strings.ReplaceAll(plainPods, "\n", "\r\n"),
		"CR alone":               strings.ReplaceAll(plainPods, "\n", "\r"),
		"semicolons":             "sep=;\n" + strings.ReplaceAll(plainPods, ",", ";"),
		"UTF-16 with tabs":       utf16,
		"a title and empty rows": "\"Pods, 3\" of them,,\n\n,,,,,\n" + strings.ReplaceAll(plainPods, "\n", "\n,,,,,\n\n"),
		"other case and order":   ",GPU Spec,Num_GPU,NAME,GPU-milli,qos,CPU_MILLI,Memory (MiB)\n1,A10 | T4,1,a,460,LS,12000,16384\n2,,0,b,,BE,500,1024",
		"quotes and spaces":      podHeader + `"a", "12000", 16384 ,1,460,A10|T4,,` + "\nb,500,1024,0,0\n",
		"formatted numbers":      podHeader + "a,1.2000E+04,16\u00a0384,1.0,\"460,00\",A10|T4\nb,500,1'024,0,0,\n",
		"two files joined":       strings.Replace(plainPods, "\nb,", "\n"+podHeader+"b,", 1),
		"a row of totals":        plainPods + "Total,12500,17408,1,460,\n",
	}
}

func TestAListReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []Pod{
		{Name: "a", MilliCPU: 12000, MemoryMiB: 16384, Cards: 1, Milli: 460, Models: []string{"A10", "T4"}},
		{Name: "b", MilliCPU: 500, MemoryMiB: 1024},
	}
	for form, text := range savedForms() {
		pods, err := ReadPods("pods.csv", strings.NewReader(text))
		require.NoError(t, err, form)
		assert.Equal(t, want, pods, form)
	}
}

func TestAPodMayBeCalledTotal(t *testing.T) {
	pods, err := ReadPods("pods.csv", strings.NewReader(plainPods+"total,100,100,1,460,\n"))
	require.NoError(t, err)
	assert.Len(t, pods, 3)
}

func TestABadPodListSaysWhere(t *testing.T) {
	for text, want := range map[string]string{
		"Title\n\n" + podHeader + "\na,lots,1,1,1,": `pods.csv, line 5, column 2 (cpu_milli): "lots" is not a whole number`,
		podHeader + "a,1,-1,1,1,":                   `line 2, column 3 (memory_mib): "-1"`,
		podHeader + "a,1,1,1,1001,":                 `column 5 (gpu_milli): "1001" is not a whole number from 0 to 1000`,
		podHeader + "a,1,1,1,0.5,":                  `column 5 (gpu_milli): "0.5"`,
		podHeader + "a,1,1,1,1.000,":                `column 5 (gpu_milli): "1.000"`,
		podHeader + "a,1.2E+04,1,1,1,":              `column 2 (cpu_milli): "1.2E+04"`,
		podHeader + "a,99999999999999999999,1,1,1,": `column 2 (cpu_milli)`,
		podHeader + "a,1,1,1":                       `column 5 (gpu_milli): ""`,
		podHeader + ",1,1,1,1,":                     `column 1 (name): the name is empty`,
		podHeader + "a,12,000,1,1,1,T4":             `line 2: it has 7 cells but the header has 6`,
		podHeader + "a,1,1,1,1,\n\"b,1,1,1,1,\nc":   `line 3: extraneous or missing "`,
		"\nname,cpu,memory_mib,num_gpu,gpu_milli":   "the header on line 2 lacks cpu_milli",
		"GPU_SPEC," + podHeader:                     "has gpu_spec twice",
		"":                                          "no header was found",
		"PK\x03\x04\x00":                            "it is not text",
		podHeader + strings.Repeat(",", 70_000):     "line 2 is longer than 64 KiB",
	} {
		_, err := ReadPods("pods.csv", strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestNodes(t *testing.T) {
	const header = "sn,cpu_milli,memory_mib,gpu,model\n"
	nodes, err := ReadNodes("nodes.csv", strings.NewReader(header+"n,64000,1024,2,T4\nm,8000,512,0,\n"))
	require.NoError(t, err)
	assert.Equal(t, []Node{{"n", 64000, 1024, 2, "T4", nil}, {"m", 8000, 512, 0, "", nil}}, nodes)
	for text, want := range map[string]string{
		header:                            "there are no nodes",
		header + "n,1,1,1,T4\nn,1,1,1,T4": `line 3, column 1 (sn): "n" is also on line 2`,
		header + "n,1,1,65,T4":            "from 0 to 64",
		plainPods:                         "lacks sn and gpu and model",
	} {
		_, err := ReadNodes("nodes.csv", strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestTimesAreReadOnlyWhenTheyAreNeeded(t *testing.T) {
	const header = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time\n"
	pods, err := ReadTimedPods("pods.csv", strings.NewReader(header+"a,1,1,1,1,5,9\nb,1,1,1,1,6,\n"))
	require.NoError(t, err)
	assert.Equal(t, []int64{5, 9, 6, Never}, []int64{pods[0].Created, pods[0].Deleted, pods[1].Created, pods[1].Deleted})

	_, err = ReadTimedPods("pods.csv", strings.NewReader(header+"a,1,1,1,1,5,4\n"))
	assert.ErrorContains(t, err, "column 7 (deletion_time): 4 is before the creation_time, 5")
	_, err = ReadPods("pods.csv", strings.NewReader(header+"a,1,1,1,1,noon,4\n"))
	assert.NoError(t, err)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestTooMuchInputIsRefused(t *testing.T) {
	_, err := ReadPods("pods.csv", io.MultiReader(strings.NewReader(podHeader), endless{}))
	assert.ErrorContains(t, err, "larger than 64 MiB")
	_, err = ReadPods("pods.csv", strings.NewReader(podHeader+strings.Repeat("a,1,1,0,0\n", MaxPods+1)))
	assert.ErrorContains(t, err, "more than 500000 pods")
}

func FuzzRead(f *testing.F) {
	for _, text := range savedForms() {
		f.Add(text)
	}
	f.Add("sn,name,cpu_milli,memory_mib,gpu,model,num_gpu,gpu_milli,creation_time,deletion_time\nn,a,1,1,1,T4,1,1,1,2\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, nodesErr := ReadNodes("f.csv", strings.NewReader(text))
		_, timedErr := ReadTimedPods("f.csv", strings.NewReader(text))
		pods, err := ReadPods("f.csv", strings.NewReader(text))
		for _, err := range []error{nodesErr, timedErr, err} {
			require.True(t, err == nil || strings.HasPrefix(err.Error(), "f.csv"), err)
		}
		for _, pod := range pods {
			require.True(t, err != nil || pod.Name != "" && min(pod.MilliCPU, pod.MemoryMiB, pod.Demand()) >= 0 && pod.Milli <= MilliPerCard, pod)
		}
	})
}
