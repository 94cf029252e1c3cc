package usage

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/internal/bill"
)

func TestEveryModelGetsOnePrice(t *testing.T) {
	models := []string{"NVIDIA A10", "NVIDIA H100 80GB HBM3", "NVIDIA H100 NVL"}
	priced := func(list string) (map[string]float64, []string, error) {
		var prices Prices
		if err := prices.Set(list); err != nil {
			return nil, nil, err
		}
		return prices.of(models)
	}
	amounts, unused, err := priced("h100 = 4.10, H100 NVL=3,A10=0,A100=.5,")
	require.NoError(t, err)
	assert.Equal(t, map[string]float64{models[0]: 0, models[1]: 4.1, models[2]: 3}, amounts)
	assert.Equal(t, []string{"A100"}, unused)
	for list, want := range map[string]string{
		"H100=4,A100=2":       `no price for "NVIDIA A10"`,
		"A10=1,H100=4,NVL=3":  "two prices",
		"A10=1,H100=4,h100=3": "two prices",
		"A10=1,H100=4,10":     `"10" is not a price`,
		"H100=$4":             "no currency",
		"H100=-1":             "is not a price",
		"H100=NaN":            "is not a price",
		"=4":                  "is not a price",
		"":                    "is not a price",
	} {
		_, _, err := priced(list)
		assert.ErrorContains(t, err, want, list)
	}
}

func TestAGroupingCannotChangeItsQuery(t *testing.T) {
	var by Grouping
	assert.ErrorContains(t, by.Set(`label:a") or vector(1`), "is not the key of a label")
	assert.ErrorContains(t, by.Set("queues"), `did you mean "queue"`)
	require.NoError(t, by.Set("label:example.com/team"))
	assert.Contains(t, by.request(bill.Granted).relabel("x"), `example\\.com/team=`)
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for text, want := range map[string]string{
		"vision": "vision", "4711": "4711", "": "", "=1+1": "'=1+1", "\t@SUM(A1)": "' @SUM(A1)", "-x": "'-x", "a;=1": "a,=1",
		"007": "'007", "1e5": "'1e5", "1.10": "'1.10", "2026-01": "'2026-01", "1234567890123456": "'1234567890123456",
	} {
		assert.Equal(t, want, textCell(text))
	}
}

func TestUseThatWasNeverMeasuredIsNotShownAsZero(t *testing.T) {
	b := Bill{Coverage: Coverage{Period: minutes(0, 600)}, By: "label:team", Rows: []Row{
		{"vision", Hours{Granted: 120, Used: new(60.5), Lost: 2, Cost: new(480.0)}},
		{"", Hours{Granted: 5, Unmeasured: 5, Cost: new(2.5)}},
	}}
	for _, row := range b.Rows {
		b.Total.add(row.Hours)
	}
	var text output.Text
	b.Describe(&text)
	assert.Equal(t, `Card-hours from 1970-01-01 00:00:00 to 1970-01-01 10:00:00 UTC
TEAM    GRANTED   USED  LOST  UNMEASURED    COST
vision   120.00  60.50  2.00        0.00  480.00
<none>     5.00      -  0.00        5.00    2.50
TOTAL    125.00  60.50  2.00        5.00  482.50
`, text.String())
	var csv strings.Builder
	require.NoError(t, b.WriteCSV(&csv))
	assert.Equal(t, `label:team,granted_card_hours,used_card_hours,lost_card_hours,unmeasured_card_hours,cost
vision,120,60.5,2,0,480
,5,,0,5,2.5
`, csv.String())
}
