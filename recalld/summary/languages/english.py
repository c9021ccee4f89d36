CUES = {
    "opener": """
        ^ok | ^okay | ^yes | ^yeah | ^yep | ^also | ^and | ^but | ^so | ^then | ^please | ^just | ^oh | ^hmm | ^well
        ^btw | ^by the way | ^now | ^great | ^cool | ^good | ^alright | ^hey | ^hi | ^hello | ^right | ^sure | ^first
    """,
    "chore": """
        commit | commits | push | pr | prs | pull request | draft | merge | continue | go on | go ahead | carry on
        proceed | keep going | resume | try again | do it | yes | yep | yeah | y | ok | okay | sure | thanks | thank you
        lgtm | looks good | sounds good | changes | please | next | go | done | where we left off | where were we
        pick up | great | nice | perfect | cool | everything | stage | fix it | rebase | main | branch | create a pr
        open a pr | make a pr | create pr | review comments | pr comments | conflicts | have a look | let's look
        run the tests | run tests | open a draft pr | create a draft pr | retry$
    """,
    "task": """
        ^add | ^implement | ^fix | ^write | ^create | ^build | ^refactor | ^make | ^set up | ^setup | ^migrate | ^remove
        ^rename | ^investigate | ^debug | ^design | ^port | ^upgrade | ^convert | ^rewrite | ^replace | ^update
        ^change | ^document | ^review | ^speed up | ^optimize | ^optimise | ^switch to | ^move | ^find out | ^figure out
        ^help me | i want to | i'd like to | i would like to | we need to | i need | let's work on | let's start
        lets start | let's add | let's build | let's fix | let's write | let's implement | let's move | can you add
        can you fix | can you implement | can you create | can we add | work on | ^let's review | we are reviewing
    """,
    "standing": """
        ^always | ^never | we always | we never | should always | should never | must always | must never | don't ever
        do not ever | never touch | never edit | never modify | never commit | never push | never use | always use
        always run | always write | from now on | going forward | ^in future | ^in the future | ^remember | keep in mind
        bear in mind | ^every time you | ^whenever you | as a rule | ^rule | house rule | ground rule*
        ^in this project | ^in this repo | at all times | under no circumstances | wherever we can | wherever possible
        whenever possible | by convention | our convention | directive | our policy | off limits | off-limits
        ^in this codebase | ever$
    """,
    "forbid": """
        ^don't | ^dont | ^do not | ^avoid | ^stop using | ^stop adding | must not | mustn't | should not | shouldn't
        we don't need | we dont need | no need to | don't want | dont want | do not want | we don't use | ^no more
        ^never | should never | must never | we never | not allowed | let's not | let's skip | don't ever | do not ever
        never touch | never edit | never modify | never commit | never push | never use | off limits | off-limits
    """,
    "preference": """
        i prefer | we prefer | ^prefer | i'd prefer | i'd rather | ^keep | ^only use | we use | we should be | must
        needs to be | has to be | ^leave
    """,
    "wish": """
        should | need to be | have to be | make sure | ^only | instead of | rather than | too much | too many | ^ensure
    """,
    "choice": """
        ^use | let's use | lets use | we'll use | we will use | go with | going with | stick with | stick to | stay with
        ^switch to | let's switch | let's keep | lets keep | let's stay | lets stay | we decided | i decided | i chose
        let's try the | we'll store | we'll stick | we'll go
    """,
    "reversal": """
        ^no | ^nope | ^actually | after all | instead | scratch that | forget that | changed my mind | change of plan*
        on second thought* | no longer | anymore | any more | can now | may now | is fine now | it's fine to
        it's ok to | it's okay to | forget the rule | ^forget what | ^switch to | let's switch | ^you can | ^you may
        fine to | instead of | hmm, no | wait, no
    """,
    "once": """
        for now | this time | yet | right now | today | just this | this once | for the moment | at the moment
        in this pr | for this one | for this task | this commit | this session | a moment | wait | afterwards
        don't forget | for this change
    """,
    "shift": """
        ^now | ^next | new task | new topic | another thing | something else | moving on | move on to | unrelated
        different topic | separately | switching gears | switch gears | ^forget that | different task | switching topic*
        change of topic
    """,
    "request": "please | can you | could you | can we | let's | lets | ^why | ^debug | ^thoughts",
    "paste": """
        here is | here's | here are | this | these | following | below | says | said | wrote | got | output | log | logs
        error* | feedback | comment* | review | email | message | readme | issue | ticket | doc | docs | from | paste*
        seeing | showing | console
    """,
    "later": """
        later$ | for later | postpone* | follow-up pr | follow-up issue | future work | separate task | separate pr
        can wait | backlog | left for | another day | tomorrow | next session | open questions | deferred to
        is deferred | are deferred | as a follow-up | for a follow-up | in a follow-up | worth a follow-up
        file a follow-up
    """,
    "announce": """
        ^let me | ^i'll | ^i will | ^let's | ^i'm going to | ^i need to | ^next i | ^i'm now | ^i also need | ^need to
        ^now update | ^now add | ^now check | ^now also | ^now running | ^now run | ^now fix | ^now remove | ^now drop
        ^now for | ^now to
    """,
    "step": """
        next step* | ^next | next up | what's next | ^remaining | remaining steps | remaining work | remaining tasks
        what remains | remains to | what's left | still need* | still to | still has to | still have to | left to do
        ^to do | ^todo | not yet | haven't | hasn't been | have not | you need to | you'll need to | you will need to
        you may want to | you might want to | you should | you can now | you can test | ready to merge | ready for merge
        ready for review | ready to commit | ^once you | is still open | waiting for | need your | ^please | ^try it
        should pass now | should now pass | in progress | must change | untested | not tested | didn't run | did not run
        couldn't run | could not run | yet$ | let me know which | ^then run | ^try again | ^try running | ^still open
        exists yet | yet for | not done | partially done | partial$ | outstanding | still open | ready to push
        ready for commit | next logical step | before merge | before merging | worth running | worth a separate
        not been run | re-run your | ^retry | ^rerun | to address | should fix | must fix | action items | you'll need
        when you're ready | unpushed | not pushed | not committed | when ready | open items | merge it
    """,
    "offer": """
        want me to | should i | shall i | would you like | do you want | want to | which | or should | ready to
        your call
    """,
    "options": """
        option* | possible fix* | alternative* | either | approaches | choices | suggest* | recommend* | propos*
        whether you want | want to
    """,
    "proposal": """
        we could | we can | i could | i can | should | i'd | i would | the fix | simplest | suggest* | recommend*
        seems right | right move | lean toward*
    """,
    "pleasantry": "anything else | let me know if | what would you like | how can i help | feel free | make sense$",
    "done": """
        done | fixed | committed | pushed | merged | implemented | completed | complete | resolved | added | created
        removed | deleted | updated | released | published | pass | passes | passed | passing | works | renamed
        finished | deployed | wrote | written | fixes applied
    """,
    "green": """
        tests pass | tests passed | tests are passing | tests passing | tests now pass | checks pass | checks passed
        ci is green | ci passed | all green | all pass | now passes | it works now | now it works | this worked
    """,
    "decision": """
        decided | decisions | decision$ | chose | chosen | intentional* | deliberate* | on purpose | won't work
        didn't work | did not work | won't help | didn't help | dead end | reverted | ruled out | gave up | abandoned
        in favor of | in favour of | rationale | backward compat* | backwards compat* | by design | can't be | cannot be
        i went with | i tried | we tried | settled on
    """,
    "contrast": "instead of | rather than | no longer | unchanged | workaround | trade-off | tradeoff | i recommend",
    "cause": """
        because | root cause | the cause | caused by | the issue is | the issue was | the problem | the bug | the fix
        due to | since | so that | which means | key insight | turns out
    """,
    "constraint": """
        requires | must | only | never | always | now | default* | note | important | should | rule | rules
        convention* | policy | lesson*
    """,
    "trouble": """
        fail* | broken | blocked | blocker* | flaky | crash* | error* | timeout* | bug | timed out | missing
        regression | still fail*
    """,
    "lingering": "pre-existing | preexisting | known issue* | still fail* | still broken | known limitation*",
    "verification": "verification | verify | testing | test plan | validation",
    "manual": "manual* | visual* | in the browser | ^open | ^click | ^navigate | ^visit | ^select | ^upload",
    "background": "context | goal* | problem | overview | summary | background | objective | purpose | why",
    "filler": """
        here's | here is | here are | summary | what changed | what was done | what i did | changes made | changes
        all done | done | perfect | great | excellent | good question | good point | good call | good catch | got it
        you're right | you're absolutely right | makes sense | sure | understood | exactly | files modified | overview
        files changed | modified | implementation | implemented | complete | everything | a quick | context | result*
        i have | picture | i see | key changes | details | what was | changed | made | good | looks good | i can
        current state | interesting | successful* | includes | status | thorough | understanding | good news
    """,
    "routine": """
        tests pass | tests passed | checks pass | pass | passes | passed | passing | tests | lint | linter | linting
        typecheck* | build | clean | green | committed | commit | pushed | working tree | pre-commit | hook* | remote
        verification | succeed* | created | branch | files
    """,
    "anaphor": """
        ^this | ^that | ^it | ^these | ^those | ^they | ^both | ^otherwise | ^it's | ^that's | ^they're | ^same | ^or
        ^it'll | ^which | ^either | ^up to you | ^anyway
    """,
    "pointer": "it | this | that | these | those | them | here | there | current | the same",
    "neutral": """
        never mind | don't know | dont know | don't think | dont think | don't see | don't understand | don't worry
        don't get | don't have | don't remember | not sure | no problem | no idea | no worries | should be fine
        i never | i always | should work | should have | remember when | remember what | no errors | no failures
        0 fail* | next.js | error handling | nothing left to do | no longer fail* | must have | must be why
        keep getting | let's keep going | lets keep going | in this codebase | in this project | in this repo
        in this repository
    """,
}
