package command

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fifobot/fifobot/shared/internal/core"
)

var platforms = []string{core.Telegram, core.Slack, core.Discord}

// accountFlags gives cmd --platform and --account, for [session.account].
func accountFlags(cmd *cobra.Command, to *core.Chat) {
	cmd.Flags().StringVar(&to.Platform, "platform", "", "the platform's `name`: "+strings.Join(platforms, ", "))
	cmd.Flags().StringVar(&to.Account, "account", "", "the `id` of the bot, workspace or application, if there is more than one")
}

// account returns the flags with their account filled in.
func (s *session) account(_ context.Context, flags core.Chat) (core.Chat, error) {
	if err := checkPlatform(flags.Platform); err != nil {
		return flags, err
	}
	if flags.Account == "" {
		return flags, usagef("name the account with --account")
	}
	return flags, nil
}

func checkPlatform(name string) error {
	if slices.Contains(platforms, name) {
		return nil
	}
	return usagef("--platform is %q: set it to one of %s", name, strings.Join(platforms, ", "))
}
