CUES = {
    "opener": "^sim | ^por favor | ^mas | ^agora | ^olá | ^oi | ^você pode | ^aliás | ^beleza",
    "chore": """
        continua | continuar | prossiga | pode seguir | ^sim | obrigad* | por favor | beleza | valeu | olá
        de onde paramos
    """,
    "assent": "^sim | ^claro | ^obrigad*",
    "task": """
        ^adicion* | ^implemente | ^corrija | ^conserte | ^escreva | ^crie | ^cria | ^faça | ^remova | ^altere
        ^refatore | precisamos | preciso | quero
    """,
    "standing": """
        ^nunca | ^sempre | ^jamais | use sempre | rode sempre | a partir de agora | de agora em diante
        daqui para frente | daqui pra frente | ^lembre-se | ^lembre | em hipótese alguma | proibido
    """,
    "forbid": """
        ^nunca | ^jamais | não mexa | não toque | não use | não altere | não modifique | não edite | não faça | ^evite
        proibido
    """,
    "preference": "prefiro | preferimos | ^mantenha",
    "wish": "deveria* | deve | devem | certifique-se | em vez de | ao invés de",
    "choice": "^usa | vamos usar | usaremos | vamos de | vamos ficar com",
    "reversal": "^não | afinal | na verdade | pensando bem | em vez de | ao invés de | mudei de ideia | agora pode",
    "general": "nenhum* | nada | todos | todas | cada | qualquer | neste projeto",
    "hedge": "talvez | acho que | não precisa",
    "once": "por enquanto | por agora | desta vez | dessa vez | hoje | ainda",
    "shift": "^agora | outra coisa | outro assunto | nova tarefa",
    "request": "por favor | você pode | poderia | ^por que",
    "paste": "aqui está | seguinte | saída | erro | mensagem | abaixo",
    "errand": "^rode | ^atualize | ^abra | ^responda",
    "workflow": "testes | documentação",
    "upkeep": "commita* | mescl*",
    "sharing": "fazer push",
    "later": "mais tarde | para depois | amanhã | adiad*",
    "announce": "^deixe-me | ^deixa eu | ^vou",
    "step": "próximo passo | próximos passos | pendente* | falta | faltam | ainda não | ainda precisa | ainda falta",
    "offer": "quer que | deseja | devo | prefere",
    "options": "opções | alternativas",
    "proposal": "poderia | poderíamos | recomendo | sugiro",
    "pleasantry": "mais alguma coisa | me avise",
    "done": """
        pronto | feito | corrigid* | adicionad* | implementad* | criad* | removid* | atualizad* | concluíd* | adicionei
        corrigi
    """,
    "green": "testes passam | testes passaram | testes passando",
    "decision": "decidi | decidimos | escolhi | de propósito | não funcionou | descartei",
    "decisions": "decisões",
    "contrast": "em vez de | ao invés de",
    "cause": "porque | devido a | a causa | por causa",
    "constraint": "apenas | somente | por padrão | importante | requer",
    "trouble": "erro | erros | falha* | falhou | quebrad* | não funciona",
    "lingering": "problema conhecido | continua falhando",
    "verification": "verificação | testes",
    "manual": "à mão",
    "background": "contexto | objetivo",
    "passing": "atualmente | por enquanto | até agora",
    "filler": "resumo | pronto | feito | alterações | tem razão | perfeito | entendido",
    "routine": "testes passam | testes passaram",
    "anaphor": "^isso | ^isto | ^ambos",
    "link": "^mas | ^então | ^porém | ^portanto | ^por isso",
    "pointer": "isso | isto | aqui",
    "neutral": "não sei | sem erros | nunca funciona | sempre falha | nunca vi",
}

GRAMMAR = """
agora ao aos com como da das de dos e ela ele em essa esse esta este está eu favor foi isso isto já mais mas na nas
nos não o os ou para pela pelo pode por que se sem ser seu sua são também tem um uma você à é
"""
