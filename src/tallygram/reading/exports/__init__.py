"""What databases, mail programs, crawlers and neighbouring tools export."""
