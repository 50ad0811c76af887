"""Events for individuals: stages that are a Swiss, a round robin or a knock-out."""
