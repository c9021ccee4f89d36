CUES = {
    "opener": """
        ^ok | ^okay | ^yes | ^yeah | ^yep | ^also | ^and | ^but | ^so | ^then | ^please | ^just | ^oh | ^hmm | ^well
        ^btw | ^now | ^great | ^cool | ^good | ^alright | ^hey | ^hi | ^hello | ^right | ^sure
    """,
    "chore": """
        commit* | push* | pr | prs | pull request | draft | merge* | continue | go on | go ahead | carry on | proceed
        keep going | resume | retry | try again | do it | yes | yep | yeah | y | ok | okay | sure | thanks | thank you
        lgtm | looks good | sounds good | changes | create a | open a | make a | implement | please | next | go | done
        where we left off | where were we | pick up | great | nice | perfect | cool | everything | stage | fix it
    """,
    "standing": """
        ^always | ^never | we always | we never | you always have to | should always | should never | must always
        must never | to always | to never | don't ever | do not ever | from now on | going forward | in future
        in the future | ^remember | keep in mind | bear in mind | ^every time you | ^whenever | as a rule | ^rule
        in this project | in this repo | at all times | under no circumstances | wherever we can | wherever possible
        whenever possible | by convention | our convention | directive | our policy | off limits | off-limits
    """,
    "forbid": """
        ^don't | ^dont | ^do not | ^avoid | ^stop using | ^stop adding | must not | mustn't | should not | shouldn't
        we don't need | we dont need | no need to | don't want | dont want | do not want | we don't use | ^no more
        ^never | should never | must never | we never | ^leave | not allowed | let's not | let's skip
    """,
    "wish": """
        should | must | needs to be | need to be | has to be | have to be | we need to | you need to | i prefer
        we prefer | ^prefer | i'd prefer | i'd rather | i want | we want | i'd like | i would like | make sure | ^keep
        ^only | instead of | rather than | is fine | ^write | first$ | too much | too many | ^ensure
    """,
    "choice": """
        ^use | let's use | lets use | we'll use | we use | we will use | we're using | go with | going with | stick with
        stick to | stay with | ^switch to | let's switch | let's do | lets do | let's try | let's go | lets go
        let's keep | lets keep | let's stay | lets stay | we decided | i decided | i chose | ^option | can use
    """,
    "reversal": """
        ^no | ^nope | ^actually | after all | instead | scratch that | forget that | changed my mind | change of plan*
        on second thought* | no longer | anymore | any more | go back | ^revert | can now | may now | is fine now
        it's fine to | it's ok to | it's okay to | forget the rule | ^forget what | ^switch to | let's switch
    """,
    "once": """
        for now | this time | yet | right now | today | just this | this once | for the moment | at the moment
        in this pr | for this one | for this task | this commit | this session | a moment | wait | afterwards
    """,
    "shift": """
        ^now | ^next | new task | new topic | another thing | something else | moving on | move on to | unrelated
        different topic | separately | switching gears | switch gears | ^forget that | different task | let's work on
    """,
    "request": "please | can you | could you | can we | let's | lets | i want | i need | i'd like | help me | ^fix | ^why",
    "paste": """
        here is | here's | here are | this | these | following | below | says | said | wrote | got | output | log | logs
        error* | feedback | comment* | review | email | message | readme | issue | ticket | doc | docs | from | paste*
    """,
    "later": """
        later | deferred | defer | postpone* | follow-up | follow up | future work | out of scope | separate task
        separate pr | can wait | backlog | left for | another day | tomorrow | next time | next session | open question*
    """,
    "announce": """
        ^let me | ^i'll | ^i will | ^let's | ^i'm going to | ^i need to | ^next i | ^first let me | ^i'm now
    """,
    "step": """
        next step* | ^next | next up | what's next | remaining | remains to | still need* | still to | still has to
        still have to | left to do | to do | todo | not yet | haven't | hasn't been | have not | has not been
        you need to | you'll need to | you will need to | you may want to | you might want to | you should | ^make sure
        you can now | you can test | ready to merge | ready for | ready to commit | ^once you | uncommitted | pending
        waiting for | need your | ^please | should pass now | should now pass | in progress | must change | untested
        not tested | didn't run | did not run | couldn't run | could not run | yet$ | is still open | let me know which
        ^then run | ^try it | ^try again | ^try running
    """,
    "offer": "want me to | should i | shall i | would you like | do you want | want to | which | or should | ready to",
    "options": "option* | possible fix* | alternative* | either | approaches | choices | suggest* | recommend* | propos*",
    "pleasantry": "anything else | let me know if | what would you like | how can i help | feel free | make sense$",
    "done": """
        done | fixed | committed | pushed | merged | implemented | completed | complete | resolved | added | created
        removed | deleted | updated | released | published | pass | passes | passed | passing | is green | works
        renamed | finished | deployed | wrote | written
    """,
    "green": """
        tests pass | tests passed | tests are passing | tests passing | tests now pass | checks pass | checks passed
        ci is green | ci passed | all green | all pass | now passes | it works now | now it works | this worked
    """,
    "decision": """
        instead of | rather than | decided | decision* | chose | chosen | intentional* | deliberate* | on purpose
        trade-off | tradeoff | won't work | doesn't work | didn't work | did not work | does not work | won't help
        dead end | reverted | ruled out | gave up | abandoned | in favor of | in favour of | workaround | rationale
        backward compat* | backwards compat* | i recommend | by design | not supported | can't be | cannot be
    """,
    "reason": """
        because | root cause | the cause | caused by | the issue is | the issue was | the problem | the bug | the fix
        due to | since | so that | which means | requires | must | only | never | always | no longer | unchanged | now
        default* | note | important | key | should
    """,
    "trouble": """
        fail* | broken | blocked | blocker* | flaky | pre-existing | preexisting | crash* | error* | timeout* | bug
        timed out | missing | regression
    """,
    "lingering": "pre-existing | preexisting | known issue* | still fail* | still broken | flaky",
    "verification": "verification | verify | testing | test plan | validation",
    "manual": "manual* | visual* | in the browser",
    "background": "context | goal* | problem | overview | summary | background | objective | purpose | why",
    "filler": """
        here's | here is | here are | summary | what changed | what was done | what i did | changes made | changes
        all done | done | perfect | great | excellent | good question | good point | good call | good catch | got it
        you're right | you're absolutely right | makes sense | sure | understood | exactly | files modified | overview
        files changed | modified | implementation | implemented | complete | everything | a quick | context | result*
        now i have | clear picture | full picture | i see | key changes | details | what was | changed | made | good
    """,
    "anaphor": "^this | ^that | ^it | ^these | ^those | ^they | ^both | ^otherwise | ^it's | ^that's | ^they're | ^same",
    "neutral": """
        never mind | don't know | dont know | don't think | dont think | don't see | don't understand | don't worry
        don't get | don't have | don't remember | not sure | no problem | no idea | no worries | should be fine
        should work | should have | remember when | remember what | let's do it | let's do that | let's do this
        let's go ahead | let's try again | no errors | no failures | 0 fail* | next.js | error handling | nothing remaining
        don't forget | nothing left to do | to do so | to do this | to do that | to do with | no longer fail*
    """,
}
