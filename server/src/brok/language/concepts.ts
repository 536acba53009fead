// The meanings that a question can hold, each with the ways in which people say it. A phrase is matched by its stems,
// so one form of a word stands for all. `*` stands for up to three words, and `§` for a name.

export const CONCEPTS = {
  why: `why, how come, cause, what made, reason, rationale, what is behind, what led, culprit, blame, responsible, drove, driving,
    due to, what gives, diagnose, figure out, find out, thinking behind, motivation, justification, what was the point, idea behind`,
  fail: `fail, failure, broke, broken, break, breakage, wrong, error, crash, bomb, tank, red, die, died, dead, blow up, blew up, fall over,
    fell over, fall apart, fell apart, flunk, regress, regression, bad, badly, outage, choke, mess up, screw up, go south, went south,
    not work, not pass, stop working, problem, issue, trouble, bust, flop, crap out, sideways, hosed, borked, misbehave, act up, incident,
    off the rails, derail, poorly, timeout, time out, timed out, down, flake, flaky, what is up with, what is the matter, worse, lose, sick`,
  where: `where, whereabouts, which step, which stage, what step, what stage, what point, which point, which part, what part, which phase,
    how far, execution, pipeline, step, stage, phase, trace, in the chain, in the flow`,
  before: `before, previously, precedent, first time, again, ever, in the past, past, similar, familiar, recur, recurrence, repeat, deja vu,
    seen this, seen it, same thing, same way, same problem, same issue, same error, same failure, new problem, new issue, new failure,
    something new, one off, keep happening, like this, ring a bell, been here, prior, known issue, known problem, last time, pattern, is this new`,
  should: `should, shall, can, could, ok, okay, safe, ready, good to, good enough, worth, wise, recommend, advise, advice, good idea, time to,
    need to, ought, fine to, make sense, would you, do we, do i, thumbs up, yes or no, or not, better off, clear to, cleared, want to, fit for`,
  promote: `promote, promotion, ship, deploy, release, go live, went live, make * live, made * live, put * live, roll out, rolled out, rollout,
    push, launch, activate, make * active, made * active, go ahead, good to go, green light, greenlight, merge, to prod, for prod, into prod,
    to production, for production, into production, prime time, switch to, move to, upgrade, go with, went with, cut over, sign off, publish, bump`,
  live: 'live, active, in production, in prod, current, in use, running',
  better: 'better than, beat, an improvement, outperform, any better, any good',
  rollback: `roll back, rollback, roll * back, revert, undo, go back, went back, back out, back * out, pull, yank, downgrade, restore,
    switch back, fall back, return to, unship, take * back, put * back, bring * back, previous version, old version, old one, reverse, move back`,
  past: 'was, were, did, had, got, ended up, became',
  chose: `choose, chose, chosen, pick, decide, decision, settle on, select, opt, call, go for, went for, use, adopt, the way it is, this way,
    like this, like that, written, wrote, worded, set up, add, remove, archive, switch, swap, keep, kept, design`,
  memory: `remember, recall, remind, memory, notes, reasoning, backstory, back story, history, story, reasons, rationales, on record,
    written down, wrote down, were we thinking, past decisions, thought process`,
  change: `change, differ, difference, different, diff, delta, what is new, compare, comparison, versus, vs, edit, modify, tweak, update, alter,
    changelog, touch, revision`,
  evidence: `evidence, proof, prove, back up, backs, backed, backing, back * up, support, data, numbers, how do we know, measurement, receipts,
    basis, based on, grounds, justify, justified, validate, verify, substantiate, show for, to go on, go on when, tested, know at the time, know when`,
  decision: 'decision, decide, choice, promotion, call, promoted, rollback, deployment, at the time, when we',
  without: `without, nothing behind, no evidence, no proof, no data, no support, no backing, no eval, no evaluation, no test, unsupported, unbacked,
    unproven, untested, unjustified, unverified, unvalidated, unevaluated, unmeasured, not back, not support, not test, not evaluate, never test,
    never * tested, never evaluate, lack, missing, blind, blindly, gut, on faith, hunch, nothing to, nothing backing, zero, vibes, whim, guess`,
  depend: `depend, dependent, dependency, rely, reliant, impact, affect, blast radius, downstream, who use, what use, who is using, what is using,
    which * use, used by, used in, anything use, anyone use, still use, consume, ripple, knock on, fallout, what breaks if, would break, will break,
    break if, happens if, if i delete, if we delete, if i change, if we change, if i remove, if we remove, hang off, built on, lean on, safe to delete`,
  graph: `graph, map, diagram, connect, connection, link, relate, relationship, wired, wiring, topology, fit together, hang together, picture,
    visualize, visualise, draw, neighbor, neighbour, hooked, architecture, network, tied, lay out, layout, lineage, structure`,
  know: `what * know, knowledge, learn, learnt, lesson, anything on, anything about, got on, have on, info on, info about, information,
    insight, findings, takeaway, found out, figured out, do we know, notes on, notes about, wisdom, discover`,
  contradict: `contradict, contradiction, contradictory, conflict, disagree, inconsistent, inconsistency, at odds, clash, no longer true, no longer hold,
    not hold, hold up, not add up, turn out wrong, turned out * wrong, disprove, refute, go against, goes against, mismatch, not match, not line up,
    proven wrong, proved wrong, wrong about, stale, false, undermine, debunk, belief, believe, assumption`,
  latency: `latency, slow, slower, slowdown, sluggish, lag, laggy, fast, faster, speed, quick, quicker, response time, take longer, taking longer,
    takes * long, taking * long, took * long, taking forever, crawl, p95, p50, p99, snappy, delay, wait`,
  cost: `cost, spend, spent, expensive, cheap, cheaper, price, pricey, pricier, bill, money, budget, dollar, token, paying, pay, burn, cash, invoice, expense, costly`,
  provider: `provider, vendor, upstream, api, backend, llm, model, openai, anthropic, azure, bedrock, gemini, vertex, groq, mistral, cohere, ollama,
    openrouter, deepseek, claude, gpt, judge, supplier`,
  unreliable:
    'rate limit, throttle, quota, 429, 500, 503, 5xx, unreliable, reliable, reliability, flaky, unstable, stable, uptime, dropping, healthy, hiccup',
  risk: `risk, risky, riskiest, danger, dangerous, worry, worrying, concern, threat, fragile, weak, weakest, worst, exposed, exposure, vulnerable, scary,
    scariest, bite, on fire, shaky, shakiest, nervous, afraid, up at night, biggest problem, biggest issue, most likely to, red flag, liability, most trouble, at stake`,
  next: `next, priority, prioritize, prioritise, focus, work on, to do, todo, tackle, where * start, where * begin, first, what now, what should i do,
    what should we do, attention, action item, spend * time, best use, improve, get on with, look at, suggest, suggestion, on my plate, backlog, task`,
  status: `status, state, health, healthy, how are, how is, how * doing, how * going, how * looking, all good, all ok, all right, alright, everything,
    overall, overview, sitrep, in good shape, shape, where * stand, green, pulse, are we ok, are we good, things, situation, lay of the land, system`,
  happen: `happen, going on, went on, gone on, went down, summary, summarize, summarise, recap, catch * up, fill * in, miss, rundown, digest,
    activity, highlights, been up to, up to speed, what is new, news, wrap up, roundup, review, report, get done, got done, did we do, update`,
  open: `unresolved, unfixed, unexplained, unfinished, incomplete, still open, open, outstanding, loose end, not * fixed, not * resolved, not * closed,
    never * fixed, never * resolved, not * looked, nobody, no one, left hanging, hanging, dangling, pending, unaddressed, uninvestigated, follow up,
    followed up, still broken, still failing, still need, lingering, half done, not * finished, never finished, through the cracks, not * explained, unsolved, left`,
  investigation: 'investigation, investigate, postmortem, post mortem, case, inquiry, loose end',
  explain: `explain, describe, what is, what are, what does, tell me about, tell me, walk * through, talk * through, about, summarize, summarise, summary,
    overview, break down, breakdown, rundown, lowdown, detail, show, meaning, mean, interpret, make sense, understand, intro, purpose, deal with, who is`,
  evaluation:
    'evaluation, eval, job, run, test run, test, result, score, pass rate, outcome, do on, did on, perform, fare, accuracy',
  how: 'how did, how was, how well, how * go, did * pass, what was',
  brief: 'brief, briefing',
  which: 'which, what, any, list, anything, show, who, are there, is there',
  since: 'since, between, from',
}

export type Concept = keyof typeof CONCEPTS

/** Words that are no part of a name unless one is spelled just so. */
export const PLAIN_WORDS = `a an the this that these those it its they them their we us our ours i me my you your he she one ones some any all each every
  no not none nor and or but so if then than as at by for from in into of off on onto out over to up with within around about after during until
  through across against behind under per via is are was were be been being am do does did done have has had will would shall should can could may might must
  what which who whom whose when where why how there here now just only still yet ever never also too very really quite pretty much many more most less least
  lot bit kind sort please pls thanks thank hey hi hello yo ok okay so well um uh hmm lol btw quick question brok forge get got give go goes going gone went
  make made let look see seen say said tell told think want need like take took put keep kept come came show help mind wonder curious sure guy guys folks team
  damn darn heck hell earth stupid bloody whole entire exactly actually even already anyway anymore else such same other another own
  new newest latest last recent most old older oldest previous next first second big biggest small main top good best bad worst high higher low lower up
  long short right left sudden poor little huge real general particular specific various rest stuff thing something anything nothing everything way
  agent bot assistant prompt dataset profile metric provider model version build candidate project setup service app endpoint item answer output response request
  today tonight yesterday morning afternoon evening night nightly overnight day daily week weekly month year hour minute time moment lately currently far weekend
  rise rose jump spike climb increase decrease drop grow grew fall fell double creep shoot shot balloon end ended start started turn turned run ran work use
  people user users prod production ci gate check suite set data`
