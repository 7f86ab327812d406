/** What a job's events have said so far. Episodes index the lists, from 1. */
export class History {
  /** The stage events of each episode, by island. */
  stages = [];
  /** The event that ended each episode. */
  episodes = [];
  /** The newest stage event. */
  latest;

  add(event) {
    if (event.type === "episode") this.episodes[event.episode] = event;
    if (event.type !== "stage") return;
    const stages = ((this.stages[event.episode] ??= [])[event.island - 1] ??= []);
    stages.length = event.stage - 1; // An episode that is redone starts over.
    stages.push(event);
    this.latest = event;
  }

  scores(episode, split) {
    return this.episodes[episode]?.metrics.find((m) => m.method === "posterior" && m.split === split);
  }
}
