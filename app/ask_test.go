package app_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fifobot/fifobot/app"
	"github.com/fifobot/fifobot/shared/bottest"
)

// model serves an OpenAI-compatible stream that says how many messages it was
// given and repeats the last. The first requests get the statuses instead.
func model(t *testing.T, statuses ...int) []bottest.Option {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.Header.Get("Authorization") != "Bearer test-key" {
			t.Errorf("a bad request: %v", err)
			return
		}
		if n := int(requests.Add(1)); n <= len(statuses) {
			w.WriteHeader(statuses[n-1])
			fmt.Fprint(w, `{"error":{"message":"about your private question","code":"refused"}}`)
			return
		}
		question := request.Messages[len(request.Messages)-1].Content
		for _, token := range []string{"**", fmt.Sprint(len(request.Messages)), "** ", question} {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", token)
		}
		if question == "break" {
			fmt.Fprint(w, "data: {\"error\":{\"message\":\"overloaded\"}}\n\n")
			return
		}
		fmt.Fprint(w, "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":4}}\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(server.Close)
	return []bottest.Option{
		bottest.Setting("OPENAI_API_KEY", "test-key"), bottest.Setting("OPENAI_BASE_URL", server.URL), bottest.Setting("ASK_DAILY_QUESTIONS", "3"),
	}
}

func TestAskSaysHowToSetAKey(t *testing.T) {
	bottest.New(t, app.New()).Private("ann").Send("/ask why").ExpectContaining("OPENAI_API_KEY")
}

func TestAskKeepsHistoryPerChatAndAnAllowancePerUser(t *testing.T) {
	bottest.Each(t, app.New, func(_ *testing.T, w *bottest.World) {
		ann := w.Private("ann").Send("/ask why").Expect("2 why").Send("/ask how").Expect("4 how")
		w.Group("team", "ann").Send("/ask who").Expect("2 who").Send("/ask more").ExpectContaining("today's questions")
		w.Private("bob").Send("/ask what").Expect("2 what")
		w.Advance(16 * time.Hour)
		ann.Send("/ask again").Expect("6 again")
	}, model(t)...)
}

func TestAskChargesAnAnswerThatBreaksOff(t *testing.T) {
	ann := bottest.New(t, app.New(), model(t)...).Private("ann")
	for range 3 {
		ann.Send("/ask break").ExpectContaining("break\n\nThe answer broke off.")
	}
	ann.Send("/ask break").ExpectContaining("today's questions")
}

func TestAskOutwaitsABusyModel(t *testing.T) {
	w := bottest.New(t, app.New(), model(t, 429, 429, 429, 429, 429, 429, 500)...)
	w.Private("ann").Send("/ask why").Expect("2 why")
}

func TestAskGivesUpOnABadKeyAndKeepsTheQuestionOutOfTheCause(t *testing.T) {
	w := bottest.New(t, app.New(), model(t, 401)...)
	w.Private("ann").Send("/ask why").ExpectContaining("Sorry")
	if l := w.DeadLetters(); len(l) != 1 || !strings.Contains(l[0].Error, "401") || strings.Contains(l[0].Error, "private") {
		t.Errorf("the dead letters are %+v", l)
	}
}
