package app

import (
	"context"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/fifobot/fifobot/shared/bot"
)

type answers struct {
	Name   string
	Years  int
	Rating string
}

var survey = &bot.Flow[answers]{
	Name: "survey",
	Steps: []bot.Step[answers]{
		{Name: "name", Question: "What is your name?", Answer: func(a *answers, text string) error {
			if n := utf8.RuneCountInString(text); n == 0 || n > 50 {
				return bot.Invalid("Please give a name of up to 50 characters.")
			}
			a.Name = text
			return nil
		}},
		{Name: "years", Question: "For how many years have you written bots?", Answer: func(a *answers, text string) (err error) {
			if a.Years, err = strconv.Atoi(text); err != nil || a.Years < 0 || a.Years > 80 {
				return bot.Invalid("Please answer with a whole number from 0 to 80.")
			}
			return nil
		}},
		{Name: "rating", Question: "How do you like this bot?", Choices: []string{"Great", "Fine", "Poor"}, Answer: func(a *answers, choice string) error {
			a.Rating = choice
			return nil
		}},
	},
	Done: func(_ context.Context, e *bot.Event, a answers) error {
		e.Reply(fmt.Sprintf("Thank you, %s! Years: %d. Rating: %s.", a.Name, a.Years, a.Rating))
		return nil
	},
}
