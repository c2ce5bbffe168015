package client_test

import (
	"context"
	"log"
	"os"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/fifobot/fifobot/shared/client"
)

func Example() {
	ctx := context.Background()
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		log.Fatal(err)
	}
	shop := client.New(cfg, os.Getenv("BOT_QUEUE_URL"))
	chat := client.Chat{Platform: "telegram", Account: "7000000001", ID: "5000000001"}

	err = shop.Send(ctx, chat, "order-1042-paid", client.Message{Text: "Thank you for your order."})
	if err != nil {
		log.Fatal(err)
	}
	err = shop.Event(ctx, chat, "order-1042-shipped", "shipped", map[string]string{"order": "1042"})
	if err != nil {
		log.Fatal(err)
	}
}
